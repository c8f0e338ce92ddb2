//! Reads one column out of a table whose shape is known, a line at a time.
//!
//! The table may be CSV with any usual separator, or be drawn with bars, as by database clients and Markdown.

use super::cells::{Cells, Pushed};
use super::decoration::is_decoration;
use super::list;
use super::row::Row;

pub const OPEN_QUOTE: &str = "a quote opens in this row and doesn't close, which hides the rows after it";

pub struct Table {
    cells: Cells,
    /// The column that is read, counting from 0.
    column: usize,
    /// How many cells a row should have.
    width: usize,
    /// Kept so that a repeat of the header, as in several files that were joined, isn't read as a row.
    header: Option<Row>,
    /// The line on which the row being read began. A quoted cell can go on over several lines.
    row_start: u64,
}

/// What a line of a table turned out to be.
pub enum Parsed<'a> {
    /// The line is blank, is decoration, or repeats the header.
    NoRow,
    /// The line ends within a quoted cell, so the row goes on.
    Unfinished,
    /// The line ends a row, and this is the row's cell in the column.
    Cell(&'a str),
    /// The row can't be read, for this reason.
    Fault(String),
}

impl Table {
    /// A table whose rows are shaped like `model`. `column` counts from 0.
    pub fn new(model: &Row, column: usize) -> Self {
        let cells = Cells::new(model.separator, model.has_border);
        Self { cells, column, width: model.cells.len(), header: None, row_start: 0 }
    }

    pub fn under_header(self, header: Row) -> Self {
        Self { header: Some(header), ..self }
    }

    /// The column's number as users count, from 1.
    pub fn column_number(&self) -> usize {
        self.column + 1
    }

    /// Reads the next line. Returns the number of the line on which its row began, and what the line turned out to be.
    pub fn line(&mut self, number: u64, line: &str) -> (u64, Parsed<'_>) {
        if !self.cells.is_inside_quotes() {
            if line.trim().is_empty() || is_decoration(line) {
                return (number, Parsed::NoRow);
            }
            self.row_start = number;
        }
        let parsed = match self.cells.push(line) {
            Pushed::RowEnded => self.finished_row(),
            Pushed::InsideQuotes => Parsed::Unfinished,
            Pushed::TooLong => Parsed::Fault(OPEN_QUOTE.to_owned()),
        };
        (self.row_start, parsed)
    }

    /// If the input ended within a quoted cell: the line on which that row began, and the fault.
    pub fn fault_at_the_end(&self) -> Option<(u64, &'static str)> {
        self.cells.is_inside_quotes().then_some((self.row_start, OPEN_QUOTE))
    }

    fn finished_row(&self) -> Parsed<'_> {
        if self.is_empty_from(0) {
            return Parsed::NoRow;
        }
        if !self.has_column_in_place() {
            let (found, width) = (self.cells.len(), self.width);
            let fault = format!("the table has {width} columns and this row {found}, so its cells can't be told apart");
            return Parsed::Fault(format!("{fault}. Put quotes around cells that hold the separator"));
        }
        if self.repeats_the_header() { Parsed::NoRow } else { Parsed::Cell(self.cells.get(self.column)) }
    }

    fn is_empty_from(&self, first: usize) -> bool {
        (first..self.cells.len()).all(|index| list::trim(self.cells.get(index)).is_empty())
    }

    /// False if the row has too many or too few cells, and that may have moved another value into the column.
    fn has_column_in_place(&self) -> bool {
        match self.cells.len() {
            found if found == self.width => true,
            // A missing cell can move every column but the first.
            found if found < self.width => self.column == 0,
            // An unquoted separator can move every later column. A comma can even cut the first cell in two, as in
            // 1,17E+18, whereas no ID or time has a bar in it.
            _ => self.is_empty_from(self.width) || (self.column == 0 && self.cells.has_bars()),
        }
    }

    fn repeats_the_header(&self) -> bool {
        let Some(header) = &self.header else { return false };
        header.cells.iter().enumerate().all(|(index, name)| name == list::trim(self.cells.get(index)))
    }
}

/// Whether the cell is how an export writes a missing value.
pub fn is_null(cell: &str) -> bool {
    ["", "NULL", "null", "\\N"].contains(&cell.trim())
}
