//! The first lines of the input, until they show whether it is a list or a table, and which column has the IDs.
//!
//! A line such as `Orders export` is a title if a header follows, and a mistake if a list does. So it is kept back.

use floeid::Encoding;

use super::id_column::IdColumn;
use super::list;
use super::reader::{Sink, is_only_ids};
use super::table::{self, Column, MAX_TITLE_LINES, Row, Table};

/// No title has a number this long in it.
const DIGITS_OF_AN_ID: usize = 15;
/// In base32 and up, a header's word can be a valid ID too. One that is shorter than this is taken for a word.
const LETTERS_OF_AN_ID: usize = 9;

pub enum Shape {
    /// With the lines that are still to be read.
    List(Vec<(u64, String)>),
    Table(Box<IdColumn>),
    /// The sink has been told why.
    Unclear,
}

pub struct Opening {
    column: Option<Column>,
    encoding: Encoding,
    is_typed: bool,
    kept: Vec<(u64, String)>,
    /// The last kept line that had a rule drawn under it, as database clients do under a header.
    underlined: Option<u64>,
    /// Lines that end within a quoted cell, joined, and the number of the first.
    unfinished: Option<(u64, String)>,
}

impl Opening {
    pub fn new(column: Option<Column>, encoding: Encoding, is_typed: bool) -> Self {
        Self { column, encoding, is_typed, kept: Vec::new(), underlined: None, unfinished: None }
    }

    pub fn names_a_column(&self) -> bool {
        self.column.is_some()
    }

    /// `None`: the line didn't settle it.
    pub fn line(&mut self, number: u64, line: &str, sink: &mut impl Sink) -> Option<Shape> {
        let (first, text) = match self.unfinished.take() {
            Some((first, start)) => (first, format!("{start} {line}")),
            None => (number, line.to_owned()),
        };
        // In a list, a stray quote must not take the IDs after it along.
        let may_be_a_list =
            self.column.is_none() && (self.is_typed || has_long_number(&text) || !text.contains(char::is_alphabetic));
        if !may_be_a_list && number - first < MAX_TITLE_LINES as u64 && table::ends_inside_quotes(&text) {
            self.unfinished = Some((first, text));
            return None;
        }
        self.whole_line(first, &text, sink)
    }

    fn whole_line(&mut self, number: u64, line: &str, sink: &mut impl Sink) -> Option<Shape> {
        if table::is_rule(line) {
            self.underlined = self.kept.last().map(|(number, _)| *number);
        }
        if table::is_decoration(line) || line.split([',', ';', '"', '[', ']']).all(|piece| list::trim(piece).is_empty())
        {
            return None;
        }
        let table = match &self.column {
            Some(Column::Number(column)) => self.at_first_row(number, line, column.get() - 1, sink),
            Some(Column::Name(name)) => self.at_header(number, Row::splits(line), name, sink),
            None if list::is_header(line) => Some(self.list_below(number, sink)),
            None => self.at_header(number, Row::splits(line).filter(|row| row.cells.len() > 1), "id", sink),
        };
        if table.is_some() {
            return table;
        }
        self.kept.push((number, line.to_owned()));
        let is_late =
            self.kept.len() > MAX_TITLE_LINES || (self.column.is_none() && (self.is_typed || self.has_ids(line)));
        is_late.then(|| self.finish(sink))
    }

    /// Decides on the kept lines, among which there is no header with the column wanted.
    pub fn finish(&mut self, sink: &mut impl Sink) -> Shape {
        self.kept.extend(self.unfinished.take());
        let Some(&(first, _)) = self.kept.first() else { return Shape::List(Vec::new()) };
        let header = self.header_of_several_columns();
        let (number, names) = header.clone().map_or((first, String::new()), |(number, names)| {
            (number, format!("; the columns are {}", table::quote_names(&names)))
        });
        let fault = match (&self.column, header) {
            (Some(Column::Name(name)), _) => format!("no header has a column {name:?}{names}. Check --column"),
            (Some(Column::Number(column)), _) => format!("no row has an ID in column {column}{names}. Check --column"),
            (None, Some(_)) => format!("no column of this table is named \"id\"{names}. Choose one with --column"),
            (None, None) => return self.as_list(sink),
        };
        sink.fault(number, &fault);
        Shape::Unclear
    }

    fn as_list(&mut self, sink: &mut impl Sink) -> Shape {
        let mut lines = std::mem::take(&mut self.kept);
        let is_header = |(number, line): &(u64, String)| Some(*number) == self.underlined && !self.has_ids(line);
        let Some(index) = lines.iter().position(is_header) else { return Shape::List(lines) };
        let rows = lines.split_off(index + 1);
        let has_several_words = |line: &str| line.replace(['|', '│'], " ").split_whitespace().nth(1).is_some();
        let (number, header) = &lines[index];
        if has_several_words(header) && rows.iter().any(|(_, row)| has_several_words(row)) {
            let cure = "export it as CSV, and choose one with --column; or give --find";
            sink.fault(*number, &format!("nothing but spaces stands between this table's columns: {cure}"));
            return Shape::Unclear;
        }
        sink.note(&format!("line {number} is taken as a header"));
        Shape::List(rows)
    }

    fn list_below(&self, header: u64, sink: &mut impl Sink) -> Shape {
        sink.note(&format!("line {header} is taken as a header{}", self.title_remark()));
        Shape::List(Vec::new())
    }

    fn title_remark(&self) -> &'static str {
        if self.kept.is_empty() { "" } else { ", and what is above it as a title" }
    }

    fn at_header(
        &self,
        number: u64,
        splits: impl Iterator<Item = Row>,
        name: &str,
        sink: &mut impl Sink,
    ) -> Option<Shape> {
        let (header, column) = Row::header_with(splits, name)?;
        let Ok(column) = column.inspect_err(|fault| sink.fault(number, fault)) else { return Some(Shape::Unclear) };
        let title = self.title_remark();
        sink.note(&format!("line {number} is taken as a header{title}; the IDs are read from column {}", column + 1));
        let table = Table::new(&header, column).under_header(header);
        Some(Shape::Table(Box::new(IdColumn::new(table, self.encoding))))
    }

    /// The first row is the first line with something like an ID in the column.
    fn at_first_row(&self, number: u64, line: &str, column: usize, sink: &mut impl Sink) -> Option<Shape> {
        let is_id = |cell: &str| {
            let is_a_word = cell.len() < LETTERS_OF_AN_ID && cell.contains(char::is_alphabetic);
            is_only_ids(cell, self.encoding) && !is_a_word
        };
        let cell = |row: &Row| row.cells.get(column).cloned().unwrap_or_default();
        // A spoiled ID must be reported, not skipped as a title.
        let is_row = |row: &Row| is_id(&cell(row)) || has_long_number(&cell(row)) || list::is_float(&cell(row));
        let above = Vec::from_iter(self.kept.last().into_iter().flat_map(|(_, line)| Row::splits(line)));
        let header_of = |row: &Row| above.iter().find(|header| header.is_shaped_like(row));
        let row = Row::splits(line)
            .filter(is_row)
            .max_by_key(|row| (header_of(row).is_some(), is_id(&cell(row)), row.cells.len()))?;
        if let Some((last, _)) = self.kept.last() {
            sink.note(&format!("everything up to line {last} is taken as a header"));
        }
        let mut table = Table::new(&row, column);
        if let Some(header) = header_of(&row) {
            table = table.under_header(header.clone());
        }
        let mut ids = IdColumn::new(table, self.encoding);
        ids.line(number, line, sink);
        Some(Shape::Table(Box::new(ids)))
    }

    fn has_ids(&self, line: &str) -> bool {
        // Without a digit it may be a title, in an encoding that has letters.
        let may_be_words = !line.contains(|c: char| c.is_ascii_digit()) && line.trim().contains([' ', ',', ';', '\t']);
        has_long_number(line) || (is_only_ids(line, self.encoding) && !may_be_words)
    }

    /// The last kept line of names that has a row of as many cells below it.
    fn header_of_several_columns(&self) -> Option<(u64, Vec<String>)> {
        self.kept.windows(2).rev().find_map(|pair| {
            let [(number, upper), (_, lower)] = pair else { return None };
            let has_names = |row: &Row| row.cells.len() > 1 && !row.cells.iter().any(|cell| is_value(cell));
            let has_a_row = |header: &Row| Row::splits(lower).any(|row| header.is_shaped_like(&row));
            let header = Row::splits(upper).filter(has_names).find(has_a_row)?;
            (!is_only_ids(upper, self.encoding)).then_some((*number, header.cells))
        })
    }
}

fn is_value(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit()) || has_long_number(cell)
}

fn has_long_number(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= DIGITS_OF_AN_ID)
}
