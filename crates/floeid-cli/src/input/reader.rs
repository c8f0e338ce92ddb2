//! IDs from whatever people have: a list, a table, JSON or a log.
//!
//! Input is taken a line at a time, so memory is constant and each line is answered as it arrives.

use std::io::Read;

use anyhow::Context;
use floeid::{Encoding, Id};

use super::doubt::Judge;
use super::find::Finder;
use super::id_column::IdColumn;
use super::json::Documents;
use super::lines::{Lines, MAX_LINE, without_utf16};
use super::list::{self, Item};
use super::loose;
use super::opening::{Opening, Shape};
use super::table::{self, Column};

/// The flags that say how to read the input.
#[derive(clap::Args)]
pub struct InputArgs {
    /// How the IDs are written: decimal, hex, base32, base36, base58 or base62
    #[arg(long, value_name = "ENC", default_value_t)]
    pub encoding: Encoding,
    /// The table's column, or the JSON key, that holds the IDs. The first column is 1 [default: the one named id]
    #[arg(long, value_name = "NAME|NUMBER")]
    column: Option<Column>,
    /// Picks IDs out of any text, such as a log: each number that has a plausible date in the layout
    #[arg(long, conflicts_with = "column")]
    find: bool,
}

/// Receives what a [`Reader`] makes of its input.
pub trait Sink {
    fn item(&mut self, line: u64, item: Item);
    fn fault(&mut self, line: u64, message: &str);
    fn note(&mut self, message: &str);
    /// Called before each read, which may wait. An error ends the reading.
    fn pause(&mut self) -> anyhow::Result<()>;
}

pub struct Reader {
    encoding: Encoding,
    state: State,
    json: Documents,
}

enum State {
    /// Nothing has shown yet what the input is.
    Opening(Opening),
    List,
    Table(Box<IdColumn>),
    Find(Box<Finder>),
    /// Any choice of a column would be a guess, so nothing more is read.
    Refused,
}

impl Reader {
    /// `is_typed`: someone waits for an answer to each line, so none is kept back as a possible title.
    pub fn new(args: &InputArgs, judge: &Judge, is_typed: bool) -> Self {
        let state = if args.find {
            State::Find(Box::new(Finder::new(judge.clone(), args.encoding)))
        } else {
            State::Opening(Opening::new(args.column.clone(), args.encoding, is_typed))
        };
        Self { encoding: args.encoding, state, json: Documents::new(args.column.as_ref(), args.encoding) }
    }

    /// For a text of one line, which can't have a header.
    pub fn without_header(mut self) -> Self {
        if matches!(&self.state, State::Opening(opening) if !opening.names_a_column()) {
            self.state = State::List;
        }
        self
    }

    /// `name` is what an error calls the input.
    pub fn read(mut self, input: impl Read, name: &str, sink: &mut impl Sink) -> anyhow::Result<()> {
        let failure = || format!("can't read the IDs from {name}");
        let mut lines = Lines::new(without_utf16(input).with_context(failure)?);
        while !matches!(self.state, State::Refused) {
            let more = lines.read(|line| self.line(line.number, line.text().as_deref(), sink));
            sink.pause()?;
            if !more.with_context(failure)? {
                break;
            }
        }
        self.finish(sink);
        sink.pause()
    }

    #[inline]
    fn line(&mut self, number: u64, line: Option<&str>, sink: &mut impl Sink) {
        // Nearly every line of a long list.
        if let (State::List, Some(line), false) = (&self.state, line, self.json.is_open())
            && let Ok(id) = Id::parse(line, self.encoding)
        {
            return sink.item(number, Item::Id(id));
        }
        self.any_line(number, line, sink);
    }

    fn any_line(&mut self, number: u64, line: Option<&str>, sink: &mut impl Sink) {
        match (&mut self.state, line) {
            (State::Refused, _) => {}
            (_, None) => sink.fault(number, &format!("it is over {MAX_LINE} bytes long: give one ID a line")),
            (State::Find(finder), Some(line)) => finder.line(number, line, sink),
            (State::Table(table), Some(line)) => table.line(number, line, sink),
            (_, Some(line)) if self.json.takes(number, line, sink) => {}
            (State::List, Some(line)) => self.list_line(number, line, sink),
            (State::Opening(opening), Some(line)) => {
                if let Some(shape) = opening.line(number, line, sink) {
                    self.adopt(shape, sink);
                }
            }
        }
    }

    fn adopt(&mut self, shape: Shape, sink: &mut impl Sink) {
        match shape {
            Shape::List(first_lines) => {
                self.state = State::List;
                first_lines.iter().for_each(|(number, line)| self.list_line(*number, line, sink));
            }
            Shape::Table(table) => self.state = State::Table(table),
            Shape::Unclear => self.state = State::Refused,
        }
    }

    fn list_line(&self, number: u64, line: &str, sink: &mut impl Sink) {
        if !table::is_decoration(line) {
            loose::read(number, line, self.encoding, sink);
        }
    }

    fn finish(mut self, sink: &mut impl Sink) {
        self.json.finish(sink);
        match &mut self.state {
            State::Opening(opening) => {
                let shape = opening.finish(sink);
                self.adopt(shape, sink);
            }
            State::Table(table) => table.finish(sink),
            State::Find(finder) => finder.finish(sink),
            State::List | State::Refused => {}
        }
    }
}

/// Whether the text is one ID or more, and nothing else.
pub fn is_only_ids(text: &str, encoding: Encoding) -> bool {
    let (mut good, mut bad) = (false, false);
    list::read(text, encoding, |item| if item.is_ok() { good = true } else { bad = true });
    good && !bad
}
