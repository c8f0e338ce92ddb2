//! The second pass. Each row is copied byte for byte: to a database, `""` and an empty cell are different values.

use std::io;

use anyhow::{Context, ensure};
use floeid::{Backfill, Encoding};

use super::checked::Checked;
use super::header::Header;
use super::source::Source;
use crate::failure;
use crate::input::Line;
use crate::progress::Progress;
use crate::whole_lines::WholeLines;

const CHANGED: &str = "the file has changed since it was checked: drop this output, and run the command again";

pub fn print(
    source: &Source,
    header: &Header,
    mut rows: impl Iterator<Item = io::Result<Checked>>,
    mut backfill: Backfill,
    encoding: Encoding,
) -> anyhow::Result<()> {
    ensure!(source.is_unchanged(), CHANGED);
    let mut out = WholeLines::stdout().map_err(failure::output)?;
    // The line of output that is being put together.
    let mut text = Vec::new();
    if let Some(names) = header.names() {
        header.start_line("id", &mut text);
        text.extend_from_slice(names);
        out.push(header.end_line(&mut text)).map_err(failure::output)?;
    }

    let mut next_row = rows.next().transpose()?;
    let mut copy = |line: Line<'_>| {
        let Some(row) = next_row.filter(|row| row.first_line <= line.number) else { return Ok(()) };
        if line.number == row.first_line {
            header.start_line(&backfill.next_id_at(row.unix_millis)?.encode(encoding), &mut text);
        } else {
            text.extend_from_slice(line.ending_above.as_bytes());
        }
        text.extend_from_slice(line.bytes.context(CHANGED)?);
        if line.number == row.last_line {
            out.push(header.end_line(&mut text)).map_err(failure::output)?;
            next_row = rows.next().transpose()?;
        }
        Ok(())
    };
    source.for_each_line(&Progress::of_pass("writing", Some(source.size())), &mut copy)?;
    out.flush().map_err(failure::output)?;
    ensure!(next_row.is_none() && source.is_unchanged(), CHANGED);
    Ok(())
}
