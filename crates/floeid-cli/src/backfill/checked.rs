//! Keeps on disk what the first pass found out about each row, so that the second pass needn't parse the rows again.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

/// A row that can have an ID.
#[derive(Clone, Copy)]
pub struct Checked {
    pub unix_millis: u64,
    pub first_line: u64,
    pub last_line: u64,
}

/// A temporary file with 24 bytes for each row. It has no name, so it is gone however the process ends.
pub struct CheckedRows(BufWriter<File>);

impl CheckedRows {
    pub fn new() -> io::Result<Self> {
        Ok(Self(BufWriter::with_capacity(1 << 16, tempfile::tempfile()?)))
    }

    pub fn push(&mut self, row: Checked) -> io::Result<()> {
        self.0.write_all([row.unix_millis, row.first_line, row.last_line].map(u64::to_le_bytes).as_flattened())
    }

    /// The rows again, from the first.
    pub fn replay(self) -> io::Result<impl Iterator<Item = io::Result<Checked>>> {
        let mut file = self.0.into_inner()?;
        file.rewind()?;
        let mut file = BufReader::with_capacity(1 << 16, file);
        let mut next = move || {
            if file.fill_buf()?.is_empty() {
                return Ok(None);
            }
            let mut numbers = [[0; 8]; 3];
            file.read_exact(numbers.as_flattened_mut())?;
            let [unix_millis, first_line, last_line] = numbers.map(u64::from_le_bytes);
            Ok(Some(Checked { unix_millis, first_line, last_line }))
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }
}
