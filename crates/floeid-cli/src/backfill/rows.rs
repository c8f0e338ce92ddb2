//! One pass over the rows of the table.

use anyhow::Context;

use super::header::Header;
use super::source::Source;
use crate::input::table::{Step, Table};
use crate::input::{Line, MAX_LINE};
use crate::progress::Progress;

pub enum Event<'a> {
    /// The cell with the time, and the whole row as it stands in the file, without its last line's ending.
    Row {
        cell: &'a str,
        bytes: &'a [u8],
    },
    Fault(&'a str),
}

/// Calls `each` with the number of the row's first line, until it fails.
pub fn for_each(
    source: &Source,
    header: &Header,
    progress: &Progress,
    mut each: impl FnMut(u64, Event<'_>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut lines = source.lines(progress)?;
    let mut rows = Rows { table: header.table(), unfinished: Vec::new() };
    let mut more = true;
    while more {
        let mut outcome = Ok(());
        let read = lines.read(|line| {
            if outcome.is_ok() && line.number >= header.first_line {
                outcome = rows.line(line, &mut each);
            }
        });
        outcome?;
        more = read.context("can't read the input")?;
    }
    rows.table.fault_at_the_end().map_or(Ok(()), |(start, fault)| each(start, Event::Fault(fault)))
}

struct Rows {
    table: Table,
    /// The lines so far of a row that goes on within a quoted cell.
    unfinished: Vec<u8>,
}

impl Rows {
    fn line(
        &mut self,
        line: Line<'_>,
        each: &mut impl FnMut(u64, Event<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (Some(bytes), Some(text)) = (line.bytes, line.text()) else {
            return each(line.number, Event::Fault(&format!("it is over {MAX_LINE} bytes long: export fewer columns")));
        };
        let (start, step) = self.table.line(line.number, &text);
        let goes_on = !self.unfinished.is_empty();
        if goes_on {
            self.unfinished.extend_from_slice(line.ending_above.as_bytes());
        }
        if goes_on || matches!(step, Step::Unfinished) {
            self.unfinished.extend_from_slice(bytes);
        }
        let outcome = match step {
            Step::Unfinished => return Ok(()),
            Step::NoRow => Ok(()),
            Step::Cell(cell) => each(start, Event::Row { cell, bytes: if goes_on { &self.unfinished } else { bytes } }),
            Step::Fault(fault) => each(start, Event::Fault(&fault)),
        };
        self.unfinished.clear();
        outcome
    }
}
