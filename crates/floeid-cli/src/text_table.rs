//! Prints a table as aligned columns of text.
//!
//! Widths are measured in bytes, so only the last column should have characters outside ASCII.

use std::io::{self, Write};

use crate::failure;

/// Prints the rows under the header, with the columns lined up.
pub fn print<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> anyhow::Result<()> {
    let rows: Vec<_> = [header.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(io::stdout(), "{}", line.trim_end()).map_err(failure::output)
    })
}
