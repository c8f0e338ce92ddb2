//! One column of a table: CSV with any usual separator, or the bars that database clients and Markdown draw.

use std::num::NonZeroUsize;
use std::str::FromStr;

use super::cells::{Cells, Progress};
use super::list;

/// Where two split a line equally well, the later is taken: a comma is the likeliest to be part of a value.
const SEPARATORS: [u8; 4] = [b',', b';', b'|', b'\t'];
/// The most lines that can stand above a header.
pub const MAX_TITLE_LINES: usize = 50;
pub const OPEN_QUOTE: &str = "a quote opens in this row and doesn't close, which hides the rows after it";
const MAX_NAMES_SHOWN: usize = 20;

/// The value of `--column`.
#[derive(Clone)]
pub enum Column {
    Name(String),
    Number(NonZeroUsize),
}

impl FromStr for Column {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            "" | "0" => Err("give a column's name, or its number counting from 1"),
            text => Ok(text.parse().map_or_else(|_| Self::Name(text.to_owned()), Self::Number)),
        }
    }
}

/// One line, split at one separator.
#[derive(Clone)]
pub struct Row {
    separator: u8,
    /// Whether the line starts with a bar, which then draws the table's edge and separates nothing.
    has_border: bool,
    pub cells: Vec<String>,
    pub ends_inside_quotes: bool,
}

impl Row {
    /// Every way to split the line. One without any separator is a row of one cell.
    pub fn splits(line: &str) -> impl Iterator<Item = Self> + use<> {
        let line = line.trim_start_matches('\u{feff}').replace('│', "|");
        let mut separators = Vec::from_iter(SEPARATORS.into_iter().filter(|byte| line.as_bytes().contains(byte)));
        if separators.is_empty() {
            separators.push(b',');
        }
        separators.into_iter().map(move |separator| {
            let has_border = separator == b'|' && line.trim_start().starts_with('|');
            let mut cells = Cells::new(separator, has_border);
            cells.push(&line);
            let ends_inside_quotes = cells.is_inside_quotes();
            let cells = (0..cells.len()).map(|index| list::trim(cells.get(index)).to_owned()).collect();
            Self { separator, has_border, cells, ends_inside_quotes }
        })
    }

    /// Letter case doesn't count, nor do quotes that stand after a space.
    pub fn columns_named(&self, name: &str) -> Vec<usize> {
        let is_named = |cell: &str| cell.trim_matches(['"', '\'', '`']).to_lowercase() == name.to_lowercase();
        (0..self.cells.len()).filter(|&index| is_named(&self.cells[index])).collect()
    }

    /// The widest of the splits that has a column of this name, and that column. Two of the name are a fault.
    pub fn header_with(splits: impl Iterator<Item = Self>, name: &str) -> Option<(Self, Result<usize, String>)> {
        let header = splits.filter(|row| !row.columns_named(name).is_empty()).max_by_key(|row| row.cells.len())?;
        let cure = "give --column the number of the right one, counting from 1";
        let column = match header.columns_named(name)[..] {
            [column] => Ok(column),
            _ => Err(format!("several columns are named {name:?}: {cure}")),
        };
        Some((header, column))
    }

    /// Writes what must stand before a line like this one, for `cell` to be its first.
    pub fn write_first_cell(&self, cell: &str, out: &mut Vec<u8>) {
        // With a border, the line's own first bar becomes the separator.
        if self.has_border {
            out.push(self.separator);
        }
        out.extend_from_slice(cell.as_bytes());
        if !self.has_border {
            out.push(self.separator);
        }
    }

    pub fn is_shaped_like(&self, other: &Self) -> bool {
        (self.separator, self.cells.len()) == (other.separator, other.cells.len())
    }
}

pub struct Table {
    cells: Cells,
    column: usize,
    width: usize,
    /// Files that were joined repeat it.
    header: Option<Row>,
    /// The line on which the row being read began. A quoted cell can go on over several.
    row_start: u64,
}

/// What a line turned out to be.
pub enum Step<'a> {
    /// It is blank, a rule, a count of rows, or the header again.
    NoRow,
    /// It ends within a quoted cell, so the row goes on.
    Unfinished,
    /// It ends a row, which has this in the column.
    Cell(&'a str),
    Fault(String),
}

impl Table {
    /// A table whose rows are shaped like `model`. `column` counts from 0.
    pub fn new(model: &Row, column: usize) -> Self {
        let (cells, width) = (Cells::new(model.separator, model.has_border), model.cells.len());
        Self { cells, column, width, header: None, row_start: 0 }
    }

    pub fn under_header(self, header: Row) -> Self {
        Self { header: Some(header), ..self }
    }

    /// As users count, from 1.
    pub fn column_number(&self) -> usize {
        self.column + 1
    }

    /// Also returns the number of the line on which the row began.
    pub fn line(&mut self, number: u64, line: &str) -> (u64, Step<'_>) {
        if !self.cells.is_inside_quotes() {
            if line.trim().is_empty() || is_decoration(line) {
                return (number, Step::NoRow);
            }
            self.row_start = number;
        }
        let step = match self.cells.push(line) {
            Progress::Row => self.row(),
            Progress::InsideQuotes => Step::Unfinished,
            Progress::TooLong => Step::Fault(OPEN_QUOTE.to_owned()),
        };
        (self.row_start, step)
    }

    /// The line and the fault of a last row that never ended.
    pub fn fault_at_the_end(&self) -> Option<(u64, &'static str)> {
        self.cells.is_inside_quotes().then_some((self.row_start, OPEN_QUOTE))
    }

    fn row(&self) -> Step<'_> {
        let cells = &self.cells;
        let is_empty_from = |first| (first..cells.len()).all(|index| list::trim(cells.get(index)).is_empty());
        if is_empty_from(0) {
            return Step::NoRow;
        }
        if !self.has_column_in_place(is_empty_from(self.width)) {
            let (found, width) = (cells.len(), self.width);
            let fault = format!("the table has {width} columns and this row {found}, so its cells can't be told apart");
            return Step::Fault(format!("{fault}. Put quotes around cells that hold the separator"));
        }
        let is_name = |(index, name): (usize, &String)| name == list::trim(cells.get(index));
        let is_header = self.header.as_ref().is_some_and(|header| header.cells.iter().enumerate().all(is_name));
        if is_header { Step::NoRow } else { Step::Cell(cells.get(self.column)) }
    }

    /// A cell too many or too few may have moved another column's value into ours.
    fn has_column_in_place(&self, extra_cells_are_empty: bool) -> bool {
        match self.cells.len() {
            found if found == self.width => true,
            found if found < self.width => self.column == 0,
            // A comma can cut the first cell itself, as in 1,17E+18. A bar can't.
            _ => extra_cells_are_empty || (self.column == 0 && self.cells.has_bars()),
        }
    }
}

/// Whether the text ends within a quoted cell, for a table whose separator isn't known yet.
pub fn ends_inside_quotes(text: &str) -> bool {
    // Split at the wrong separator, a whole row such as `1,"a;"` seems to open a quote. But its quotes come in pairs.
    let has_unpaired_quote = text.matches('"').count() % 2 == 1;
    has_unpaired_quote && Row::splits(text).any(|row| row.ends_inside_quotes)
}

/// Whether the cell is how an export writes a missing value.
pub fn is_null(cell: &str) -> bool {
    ["", "NULL", "null", "\\N"].contains(&cell.trim())
}

/// What database clients print around the rows.
pub fn is_decoration(line: &str) -> bool {
    // Only MariaDB's count can have a comma, as in `(0,01 sec)`. Nearly every line of a long CSV file has one.
    (!line.contains(',') || line.ends_with(')'))
        && (is_rule(line) || is_row_count(line) || list::is_markdown_fence(line))
}

pub fn is_rule(line: &str) -> bool {
    let is_drawn = |c: char| "-=+|: \t".contains(c) || ('─'..='╿').contains(&c);
    line.chars().all(is_drawn) && ["--", "==", "──", "══"].iter().any(|stroke| line.contains(stroke))
}

/// `(2 rows)` in any language, `2 rows in set (0.01 sec)` and `2 rows selected.`
fn is_row_count(line: &str) -> bool {
    let line = line.trim();
    // With a separator in it, the line is a row whose first cell happens to start like a count.
    if line.contains(['\t', ';', '|', '│']) {
        return false;
    }
    let inside = line.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let text = inside.unwrap_or(line);
    let words = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let Some(words) = words.strip_prefix(' ').filter(|_| (1..=10).contains(&(text.len() - words.len()))) else {
        return false;
    };
    match inside {
        Some(_) => words.chars().all(|c| c.is_alphabetic() || c == ' '),
        None => ["rows in set", "row in set", "rows selected", "row selected"].iter().any(|end| words.starts_with(end)),
    }
}

pub fn quote_names(names: &[String]) -> String {
    let shown = names.iter().take(MAX_NAMES_SHOWN).map(|name| list::quote(name)).collect::<Vec<_>>().join(", ");
    if names.len() > MAX_NAMES_SHOWN { shown + ", ..." } else { shown }
}
