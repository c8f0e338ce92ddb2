//! Writes lines to stdout so that a reader never sees half a line, because half an ID looks like another ID.

use std::fs::File;
use std::io::{self, Seek, Write};

/// A pipe takes a write of up to `PIPE_BUF` bytes whole or not at all. POSIX promises 512.
const ATOMIC_WRITE: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

pub struct WholeLines {
    /// Stdout without std's buffer, which would choose where writes end.
    out: File,
    pending: Vec<u8>,
}

impl WholeLines {
    pub fn stdout() -> io::Result<Self> {
        #[cfg(unix)]
        let out = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
        #[cfg(windows)]
        let out = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
        Ok(Self { out: out.into(), pending: Vec::with_capacity(ATOMIC_WRITE) })
    }

    #[inline]
    pub fn push(&mut self, line: &[u8]) -> io::Result<()> {
        if self.pending.len() + line.len() >= ATOMIC_WRITE {
            self.flush()?;
        }
        self.pending.extend_from_slice(line);
        self.pending.push(b'\n');
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        // `write_all` won't do here: after an error, it doesn't say how much it wrote.
        let mut written = 0;
        while written < self.pending.len() {
            match self.out.write(&self.pending[written..]) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    let _ = self.take_back_half_line(written);
                    return Err(error);
                }
            }
        }
        self.pending.clear();
        Ok(())
    }

    /// Cuts the file back to its last whole line, after a write that failed midway, as on a full disk. If another
    /// process has appended to the file since, nothing is cut.
    fn take_back_half_line(&mut self, written: usize) -> io::Result<()> {
        let half = self.pending[..written].iter().rev().take_while(|&&byte| byte != b'\n').count() as u64;
        let end = self.out.stream_position()?;
        if half > 0 && end == self.out.metadata()?.len() {
            self.out.set_len(end.saturating_sub(half))?;
        }
        Ok(())
    }
}
