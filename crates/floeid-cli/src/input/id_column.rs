//! Reads the cells of a table's column as IDs, and reports them to the sink.

use floeid::Encoding;

use super::list::one_item;
use super::sink::Sink;
use super::table::{self, Parsed, Table};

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
            (_, Parsed::NoRow | Parsed::Unfinished) => {}
            (start, Parsed::Fault(fault)) => sink.fault(start, &fault),
            (_, Parsed::Cell(cell)) if table::is_null(cell) => self.rows_without_id += 1,
            (start, Parsed::Cell(cell)) => match one_item(cell, self.encoding) {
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
            sink.remark(&format!(
                "rows with nothing in column {}: {}",
                self.table.column_number(),
                self.rows_without_id
            ));
        }
    }
}
