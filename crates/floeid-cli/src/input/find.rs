//! `--find`: IDs in any text. What tells an ID from another number is that its date is plausible.

use floeid::{Encoding, Id};

use super::doubt::Judge;
use super::list::Item;
use super::reader::Sink;

/// A number from here up is longer than a time in milliseconds, so it may be an ID of another layout.
const LONG_NUMBER: u64 = 10_u64.pow(14);

pub struct Finder {
    judge: Judge,
    encoding: Encoding,
    passed_over: u64,
    first_passed_over: Option<Id>,
}

impl Finder {
    pub fn new(judge: Judge, encoding: Encoding) -> Self {
        Self { judge, encoding, passed_over: 0, first_passed_over: None }
    }

    pub fn line(&mut self, number: u64, line: &str, sink: &mut impl Sink) {
        let mut pieces = line.split("\u{1b}[");
        let first = pieces.next();
        // A terminal's colour code, such as `ESC[0m`, would stick to the number after it.
        let others = pieces.map(|piece| piece.split_once(char::is_alphabetic).map_or(piece, |(_, text)| text));
        for word in first.into_iter().chain(others).flat_map(words) {
            // Only as it is written, with its padding: else many a word would do for an ID in base62.
            let is_whole = |id: &Id| id.encode(self.encoding).eq_ignore_ascii_case(word);
            let Some(id) = Id::parse(word, self.encoding).ok().filter(is_whole) else { continue };
            if self.judge.is_plausible(&self.judge.layout, id) {
                sink.item(number, Item::Id(id));
            } else if self.encoding == Encoding::Decimal && u64::from(id) >= LONG_NUMBER {
                self.passed_over += 1;
                self.first_passed_over.get_or_insert(id);
            }
        }
    }

    pub fn finish(&self, sink: &mut impl Sink) {
        if let Some(first) = self.first_passed_over {
            let (count, doubt) = (self.passed_over, self.judge.implausible(first));
            sink.note(&format!("long numbers passed over: {count}. The first is {first}: {doubt}"));
        }
    }
}

/// Runs of letters and digits, other than the halves of a number such as `0.129987667956858880`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_fraction = |run: &str| {
        let is_number = |half: &str| !half.is_empty() && half.bytes().all(|byte| byte.is_ascii_digit());
        run.trim_end_matches('.').split_once('.').is_some_and(|(whole, rest)| is_number(whole) && is_number(rest))
    };
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    runs.filter(move |run| !is_fraction(run)).flat_map(|run| run.split('.'))
}
