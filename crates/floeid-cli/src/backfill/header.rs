//! Finding the table's header, and in it the column with the times.

use anyhow::{Context, bail};

use super::source::Source;
use super::times::may_be_a_time;
use crate::failure;
use crate::input::MAX_LINE;
use crate::input::table::{self, Column, MAX_TITLE_LINES, OPEN_QUOTE, Row, Table};
use crate::progress::Progress;

pub struct Header {
    /// What every row is shaped like: the header, or without one the first row.
    model: Row,
    /// Counts from 0.
    column: usize,
    /// The header as it stands in the file.
    names: Option<Vec<u8>>,
    /// The number of the first line that can hold a row.
    pub first_line: u64,
    has_crlf: bool,
}

/// One of the first lines, or several that a quoted cell joins.
struct Opener {
    lines: std::ops::RangeInclusive<u64>,
    bytes: Vec<u8>,
}

impl Opener {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).replace(['\r', '\n'], " ")
    }

    fn splits(&self) -> impl Iterator<Item = Row> + use<> {
        Row::splits(&self.text())
    }

    fn shaped_like(&self, model: &Row) -> Option<Row> {
        self.splits().find(|row| row.is_shaped_like(model))
    }
}

impl Header {
    pub fn find(source: &Source, column: &Column) -> anyhow::Result<Self> {
        let (openers, has_crlf) = first_lines(source)?;
        anyhow::ensure!(!openers.is_empty(), "the input is empty: give CSV with a column of times");
        let (index, model, column, is_header) = match column {
            Column::Name(name) => by_name(&openers, name)?,
            Column::Number(number) => by_number(&openers, number.get() - 1)?,
        };
        let opener = &openers[index];
        if is_header && model.ends_inside_quotes {
            bail!("line {}: {OPEN_QUOTE}", opener.lines.start());
        }
        if index > 0 {
            let start = opener.lines.start();
            failure::tell(format_args!("note: what stands above line {start} is taken as a title, and left out"));
        }
        if let Some(old) = model.columns_named("id").first().filter(|_| is_header) {
            failure::tell(format_args!("note: the input's own column \"id\" is column {} of the output", old + 2));
        }
        let first_line = if is_header { opener.lines.end() + 1 } else { *opener.lines.start() };
        Ok(Self { model, column, names: is_header.then(|| opener.bytes.clone()), first_line, has_crlf })
    }

    pub fn names(&self) -> Option<&[u8]> {
        self.names.as_deref()
    }

    pub fn table(&self) -> Table {
        let table = Table::new(&self.model, self.column);
        if self.names.is_some() { table.under_header(self.model.clone()) } else { table }
    }

    /// Makes `line` the start of a line of output, to which a row can be added.
    pub fn start_line(&self, first_cell: &str, line: &mut Vec<u8>) {
        line.clear();
        self.model.write_first_cell(first_cell, line);
    }

    /// The line as it is printed, all but its final LF.
    pub fn end_line<'a>(&self, line: &'a mut Vec<u8>) -> &'a [u8] {
        if self.has_crlf {
            line.push(b'\r');
        }
        line
    }
}

/// The lines among which the header must be, and whether lines end in CRLF.
fn first_lines(source: &Source) -> anyhow::Result<(Vec<Opener>, bool)> {
    let progress = Progress::of_pass("reading", None);
    let mut lines = source.lines(&progress)?;
    let (mut openers, mut has_crlf, mut is_full) = (Vec::<Opener>::new(), false, false);
    let mut is_unfinished = false;
    let mut too_long = None;
    let mut more = true;
    while more && !is_full {
        more = lines
            .read(|line| {
                is_full |= line.number > MAX_TITLE_LINES as u64 + 2;
                if line.bytes.is_none() && !is_full {
                    too_long.get_or_insert(line.number);
                }
                let (Some(bytes), Some(text), false) = (line.bytes, line.text(), is_full) else { return };
                if let Some(opener) = openers.last_mut().filter(|_| is_unfinished) {
                    opener.bytes.extend([line.ending_above.as_bytes(), bytes].concat());
                    opener.lines = *opener.lines.start()..=line.number;
                } else {
                    has_crlf |= line.ending_above == "\r\n";
                    if text.trim_matches([' ', '\t', ',', ';', '"']).is_empty() || table::is_decoration(&text) {
                        return;
                    }
                    openers.push(Opener { lines: line.number..=line.number, bytes: bytes.to_vec() });
                }
                is_unfinished = openers.last().is_some_and(|opener| table::ends_inside_quotes(&opener.text()));
            })
            .context("can't read the input")?;
    }
    if let Some(number) = too_long {
        bail!("line {number}: it is over {MAX_LINE} bytes long: export fewer columns");
    }
    Ok((openers, has_crlf))
}

/// Which opener the table starts with, its cells, the column, and whether those cells are a header.
type Found = (usize, Row, usize, bool);

fn by_name(openers: &[Opener], name: &str) -> anyhow::Result<Found> {
    for (index, opener) in openers.iter().enumerate() {
        if let Some((header, column)) = Row::header_with(opener.splits(), name) {
            let column = column.map_err(|fault| anyhow::anyhow!("line {}: {fault}", opener.lines.start()))?;
            return Ok((index, header, column, true));
        }
    }
    // Of rows that are equally wide, `max_by_key` takes the last.
    let widest = openers.iter().rev().flat_map(Opener::splits).max_by_key(filled_cells);
    let names = widest.map(|row| table::quote_names(&row.cells)).unwrap_or_default();
    bail!("no header has a column {name:?}; the columns are {names}. Check --column")
}

/// The table is shaped like the first line with something like a time in the column.
fn by_number(openers: &[Opener], column: usize) -> anyhow::Result<Found> {
    let has_digits = |row: &Row| row.cells.get(column).is_some_and(|cell| cell.matches(char::is_numeric).count() >= 4);
    let has_a_name = |row: &Row| {
        let cell = row.cells.get(column).map_or("", String::as_str);
        !table::is_null(cell) && !has_digits(row) && cell.contains(char::is_alphabetic)
    };
    let is_a_time = |row: &Row| has_digits(row) && may_be_a_time(&row.cells[column]);
    let widest =
        |opener: &Opener, test: &dyn Fn(&Row) -> bool| opener.splits().filter(test).max_by_key(|row| row.cells.len());
    let model = openers.iter().find_map(|opener| widest(opener, &is_a_time));
    // A header with no row under it is a table too.
    let Some(model) = model.or_else(|| widest(&openers[0], &has_a_name).filter(|_| openers.len() == 1)) else {
        bail!("none of the first rows has a time in column {}. Check --column", column + 1)
    };
    // A spreadsheet pads a title to the table's width, with empty cells.
    let is_a_title = |row: &Row| {
        row.cells.len() > 1 && filled_cells(row) == 1 && row.cells[0].contains(char::is_alphabetic) && !is_a_time(row)
    };
    let mut rows = openers.iter().enumerate().filter_map(|(index, opener)| Some((index, opener.shaped_like(&model)?)));
    let (index, first) = rows.find(|(_, row)| !is_a_title(row)).unwrap_or((0, model.clone()));
    // `1,None` is a row whose time is missing.
    let is_header = has_a_name(&first) && !first.cells.iter().any(|cell| cell.parse::<f64>().is_ok_and(f64::is_finite));
    Ok((index, first, column, is_header))
}

fn filled_cells(row: &Row) -> usize {
    row.cells.iter().filter(|cell| !cell.is_empty()).count()
}
