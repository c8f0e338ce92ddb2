//! Input that can be read more than once.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek};
use std::path::Path;

use anyhow::Context;

use crate::failure;
use crate::input::{Lines, without_utf16};
use crate::progress::Progress;

pub struct Source {
    file: File,
    /// Every pass reads this much, so rows that are appended meanwhile can't slip in unchecked.
    size: u64,
}

impl Source {
    pub fn open(path: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else {
            if io::stdin().is_terminal() {
                failure::tell("Paste CSV; Ctrl-D ends.");
            }
            return Self::copy_of(io::stdin().lock());
        };
        let file = File::open(path).with_context(|| format!("can't open {path:?}"))?;
        let about = file.metadata()?;
        anyhow::ensure!(!about.is_dir(), "{path:?} is a folder: give a CSV file");
        if about.is_file() { Ok(Self { file, size: about.len() }) } else { Self::copy_of(file) }
    }

    /// The copy has no name, so it is gone when the process ends, however it ends.
    fn copy_of(pipe: impl Read) -> anyhow::Result<Self> {
        let failure = || {
            format!(
                "can't copy the input to {:?}. Set TMPDIR to a folder with room, or name a file",
                tempfile::env::temp_dir()
            )
        };
        let mut file = tempfile::tempfile().with_context(failure)?;
        let progress = Progress::of_pass("reading", None);
        let size = io::copy(&mut progress.counting(pipe), &mut file).with_context(failure)?;
        Ok(Self { file, size })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Starts again from the first line.
    pub fn lines<'a>(&'a self, progress: &'a Progress) -> io::Result<Lines<impl Read>> {
        (&self.file).rewind()?;
        Ok(Lines::new(without_utf16(progress.counting((&self.file).take(self.size)))?))
    }
}
