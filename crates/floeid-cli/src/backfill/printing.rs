//! A backfill's second pass: prints each row behind its new ID.
//!
//! Rows are copied byte for byte, not parsed and written again: to a database, `""` and an empty cell differ.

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
        let Some(row) = next_row else { return Ok(()) };
        if line.number < row.first_line {
            // The line belongs to no row: it is a title, the header, decoration or blank.
            return Ok(());
        }
        if line.number == row.first_line {
            let id = backfill.next_id_at(row.unix_millis)?;
            header.start_line(&id.encode(encoding), &mut text);
        } else {
            // A quoted cell goes on from the line above, so the line break is part of its value.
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
