//! Reports one line of a list to the sink.
//!
//! A line with a bad item in it may really be a table's row or a sentence. It then gets one fault that names the flag
//! to use, in place of one fault for each word.

use floeid::Encoding;

use super::list::{self, Item};
use super::sink::Sink;

/// A line with this many words that aren't IDs is taken for a sentence.
const WORDS_OF_A_TEXT: usize = 3;

const CURE: &str = "For a table give --column; to pick IDs out of a text give --find";

pub fn read(number: u64, line: &str, encoding: Encoding, sink: &mut impl Sink) {
    let mut items = Vec::new();
    list::read(line, encoding, |item| items.push(item));
    let faults = items.iter().filter(|item| item.is_err()).count();
    if faults > 0 && differ_in_length(&items) {
        return sink.fault(number, &format!("{}: not every number here can be an ID. {CURE}", list::quote(line)));
    }
    // IDs that a spreadsheet has rounded are no sentence. They keep their own faults, which name the real cause.
    let was_rounded = |item: &Result<Item, String>| item.as_ref().is_err_and(|fault| fault.ends_with(list::ROUNDED));
    let is_text = faults >= WORDS_OF_A_TEXT && !items.iter().any(was_rounded);
    if is_text {
        sink.fault(number, &format!("{}: this is more than a list of {encoding} IDs. {CURE}", list::quote(line)));
    }
    for item in items {
        match item {
            Ok(item) => sink.item(number, item),
            Err(fault) if !is_text => sink.fault(number, &fault),
            Err(_) => {}
        }
    }
}

/// Whether the numbers differ in length by more than two digits. The IDs of one system are about equally long, so the
/// shorter number is then likely to be something else, such as a phone number.
fn differ_in_length(items: &[Result<Item, String>]) -> bool {
    let ids = items.iter().flatten().filter_map(|item| if let Item::Id(id) = item { Some(*id) } else { None });
    let lengths = ids.map(|id| u64::from(id).checked_ilog10().unwrap_or(0));
    let longest = lengths.clone().max().unwrap_or(0);
    let shortest = lengths.min().unwrap_or(0);
    longest - shortest > 2
}
