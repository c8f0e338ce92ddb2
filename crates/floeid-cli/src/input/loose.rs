//! A line of a list that is more than a bare ID. It may turn out to be a table's row or a sentence.

use floeid::Encoding;

use super::list::{self, Item};
use super::reader::Sink;

/// From this many words that are no IDs, a line gets one message in place of one for each.
const WORDS_OF_A_TEXT: usize = 3;

const CURE: &str = "For a table give --column; to pick IDs out of a text give --find";

pub fn read(number: u64, line: &str, encoding: Encoding, sink: &mut impl Sink) {
    let mut items = Vec::new();
    list::read(line, encoding, |item| items.push(item));
    let faults = items.iter().filter(|item| item.is_err()).count();
    if faults > 0 && differ_in_length(&items) {
        return sink.fault(number, &format!("{}: not every number here can be an ID. {CURE}", list::quote(line)));
    }
    // Several values that a spreadsheet spoiled are no text, and their own message names the cause.
    let is_text = faults >= WORDS_OF_A_TEXT
        && !items.iter().any(|item| item.as_ref().is_err_and(|fault| fault.ends_with(list::ROUNDED)));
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

/// One system's IDs are about equally long. A much shorter number beside one is a phone number or the like.
fn differ_in_length(items: &[Result<Item, String>]) -> bool {
    let ids = items.iter().flatten().filter_map(|item| if let Item::Id(id) = item { Some(*id) } else { None });
    let lengths = ids.map(|id| u64::from(id).checked_ilog10().unwrap_or(0));
    lengths.clone().max().zip(lengths.min()).is_some_and(|(longest, shortest)| longest - shortest > 2)
}
