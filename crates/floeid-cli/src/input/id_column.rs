//! The IDs in one column of a table.

use floeid::{Encoding, Id};

use super::list::{self, Item};
use super::reader::Sink;
use super::table::{self, Step, Table};

pub struct IdColumn {
    table: Table,
    encoding: Encoding,
    rows_without_id: u64,
}

impl IdColumn {
    pub fn new(table: Table, encoding: Encoding) -> Self {
        Self { table, encoding, rows_without_id: 0 }
    }

    pub fn line(&mut self, number: u64, line: &str, sink: &mut impl Sink) {
        let column = self.table.column_number();
        match self.table.line(number, line) {
            (_, Step::NoRow | Step::Unfinished) => {}
            (start, Step::Fault(fault)) => sink.fault(start, &fault),
            (_, Step::Cell(cell)) if table::is_null(cell) => self.rows_without_id += 1,
            (start, Step::Cell(cell)) => match one_item(cell, self.encoding) {
                Ok(item) => sink.item(start, item),
                Err(fault) => sink.fault(start, &format!("column {column}: {fault}")),
            },
        }
    }

    pub fn finish(&self, sink: &mut impl Sink) {
        if let Some((start, fault)) = self.table.fault_at_the_end() {
            sink.fault(start, fault);
        }
        if self.rows_without_id > 0 {
            sink.note(&format!("rows with nothing in column {}: {}", self.table.column_number(), self.rows_without_id));
        }
    }
}

/// The ID that is all of a cell or a JSON value.
pub fn one_item(text: &str, encoding: Encoding) -> Result<Item, String> {
    if let Ok(id) = Id::parse(text.trim(), encoding) {
        return Ok(Item::Id(id));
    }
    let mut items = Vec::new();
    list::read(text, encoding, |item| items.push(item));
    match items.pop() {
        Some(item) if items.is_empty() => item,
        _ => Err(format!("{}: this isn't one ID. Check --column", list::quote(text))),
    }
}
