//! Lines to the cells of a row. This is the `csv` crate's parser, in the form that is handed its input and so never
//! waits for more.

use csv_core::{ReadRecordResult, ReaderBuilder};

use super::lines::MAX_LINE;

pub enum Progress {
    Row,
    /// The line ended within a quoted cell, so the row goes on.
    InsideQuotes,
    /// The row has outgrown [`MAX_LINE`], and is dropped.
    TooLong,
}

pub struct Cells {
    parser: csv_core::Reader,
    separator: u8,
    has_border: bool,
    /// The cells' texts, one after another, and where each ends. Only the first `used` and `count` are filled.
    texts: Vec<u8>,
    used: usize,
    ends: Vec<usize>,
    count: usize,
    is_inside_quotes: bool,
}

impl Cells {
    pub fn new(separator: u8, has_border: bool) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).build();
        let (texts, ends) = (vec![0; 256], vec![0; 16]);
        Self { parser, separator, has_border, texts, used: 0, ends, count: 0, is_inside_quotes: false }
    }

    /// Takes a line without its ending.
    pub fn push(&mut self, line: &str) -> Progress {
        if !self.is_inside_quotes {
            (self.used, self.count) = (0, 0);
        }
        if self.has_bars() {
            self.parse(self.without_border(&line.replace('│', "|")).as_bytes());
        } else {
            self.parse(line.as_bytes());
        }
        let is_whole = self.parse(b"\n");
        // The parser passes over an empty line, which is no row and opens no quote.
        self.is_inside_quotes = !is_whole && self.used + self.count > 0;
        if !self.is_inside_quotes {
            return Progress::Row;
        }
        if self.used + self.count <= MAX_LINE {
            return Progress::InsideQuotes;
        }
        *self = Self::new(self.separator, self.has_border);
        Progress::TooLong
    }

    pub fn is_inside_quotes(&self) -> bool {
        self.is_inside_quotes
    }

    pub fn has_bars(&self) -> bool {
        self.separator == b'|'
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Empty past the row's end.
    pub fn get(&self, index: usize) -> &str {
        let Some(&end) = self.ends[..self.count].get(index) else { return "" };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        // The parser removes only ASCII from a text that was UTF-8.
        str::from_utf8(&self.texts[start..end]).unwrap_or_default()
    }

    fn without_border<'a>(&self, line: &'a str) -> &'a str {
        let Some(inside) = line.trim().strip_prefix('|').filter(|_| self.has_border) else { return line };
        inside.strip_suffix('|').unwrap_or(inside)
    }

    /// True if the row is complete.
    fn parse(&mut self, mut input: &[u8]) -> bool {
        // To the parser, empty input means the end of the file.
        while !input.is_empty() {
            let (result, read, written, ended) =
                self.parser.read_record(input, &mut self.texts[self.used..], &mut self.ends[self.count..]);
            input = &input[read..];
            self.used += written;
            self.count += ended;
            match result {
                ReadRecordResult::OutputFull => self.texts.resize(2 * self.texts.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => return true,
                ReadRecordResult::InputEmpty => {}
            }
        }
        false
    }
}
