//! One line of a pasted or exported list, to IDs.

use floeid::{Encoding, Id, ParseIdError, ParseIdErrorKind};
use uuid::Uuid;

/// Below this many digits, a number beside others is likelier a digit group or a row number than an ID.
const FEWEST_DIGITS_IN_A_ROW: usize = 7;
/// A negative number shorter than this is no ID that outgrew a signed column.
const FEWEST_DIGITS_WHEN_NEGATIVE: usize = 16;
/// How much of a bad text its message quotes.
const QUOTED_CHARS: usize = 48;

const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
/// Byte order marks of joined files, and the zero-width and direction marks of text copied from a page.
const INVISIBLE: [char; 7] = ['\u{feff}', '\u{200b}', '\u{200e}', '\u{200f}', '\u{202a}', '\u{202c}', '\u{2060}'];

pub const ROUNDED: &str = "a spreadsheet or script has rounded this ID to a floating-point number, and its last digits \
                           are lost. Export it again from the source, with the column as text";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Id(Id),
    /// An ID with its top bit set, as Java and a `BIGINT` print it.
    Negative(Id),
    /// The ID in a link to a message or a post.
    Linked(Id),
    Uuid(Uuid),
}

/// Hands over each ID of the line, or a message for what isn't one.
pub fn read(line: &str, encoding: Encoding, mut each: impl FnMut(Result<Item, String>)) {
    if let Ok(id) = Id::parse(line, encoding) {
        return each(Ok(Item::Id(id)));
    }
    if is_markdown_fence(line) {
        return;
    }
    if let Some(fault) = ambiguity(line) {
        return each(Err(format!("{}: {fault}", quote(line))));
    }
    words(line).for_each(|word| each(item(word, encoding)));
}

/// Whether the line is the name of a column of IDs. Some such names are also valid in base32 and up.
pub fn is_header(line: &str) -> bool {
    let mut words = words(line);
    let (Some(word), None) = (words.next(), words.next()) else { return false };
    let word = word.to_ascii_lowercase();
    ["id", "ids", "uuid"].contains(&word.as_str()) || word.ends_with("_id")
}

pub fn is_markdown_fence(line: &str) -> bool {
    line.trim().strip_prefix("```").is_some_and(|language| language.bytes().all(|b| b.is_ascii_lowercase()))
}

/// Why the line can't be split without a guess. `1,234,567` is never three IDs, unless it is a JSON array.
fn ambiguity(line: &str) -> Option<&'static str> {
    if line.contains("\":") {
        return Some("this is from a JSON object. Give the whole object, or pick out its ID as `jq .id` does");
    }
    let is_short = |word: &str| word.len() < FEWEST_DIGITS_IN_A_ROW && word.bytes().all(|b| b.is_ascii_digit());
    let inside = line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let in_array = inside.is_some_and(|inside| !inside.contains(['[', ']']));
    if in_array || words(line).nth(1).is_none() || !words(line).any(is_short) {
        return None;
    }
    // A decimal comma splits 1,17E+18 in two.
    if words(line).any(|word| word.contains(['e', 'E']) && is_float(word)) {
        return Some(ROUNDED);
    }
    Some(
        "this may be one number with its digits in groups, or a row with other columns. Remove the group separators; \
         for a table give --column, and for a text --find",
    )
}

/// Splits at spaces and list punctuation. What is in quotes stays whole.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| c.is_whitespace() || ",;|[](){}，、".contains(c);
    let next_word = move || {
        rest = rest.trim_start_matches(|c| is_separator(c) || INVISIBLE.contains(&c));
        // Spreadsheets keep a number as text with ="123", or with one leading apostrophe.
        rest = rest.strip_prefix('=').filter(|formula| formula.starts_with('"')).unwrap_or(rest);
        let first = rest.chars().next()?;
        let closing = QUOTES.iter().find(|(opening, _)| *opening == first).map(|(_, closing)| *closing);
        let quoted = closing.and_then(|closing| rest[first.len_utf8()..].split_once(closing));
        let (word, after) = quoted.unwrap_or_else(|| {
            let (word, after) = rest.split_once(is_separator).unwrap_or((rest, ""));
            (word.strip_prefix('\'').unwrap_or(word), after)
        });
        rest = after;
        Some(trim(word))
    };
    std::iter::from_fn(next_word).filter(|word| !word.is_empty())
}

/// Without the spaces and invisible marks around it.
#[inline]
pub fn trim(text: &str) -> &str {
    // Nearly every cell of a long table.
    if matches!(text.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~']) {
        return text;
    }
    text.trim_matches(|c: char| c.is_whitespace() || INVISIBLE.contains(&c))
}

fn item(word: &str, encoding: Encoding) -> Result<Item, String> {
    if encoding == Encoding::Decimal
        && let Some(item) = negative(word).map(Item::Negative).or_else(|| linked(word).map(Item::Linked))
    {
        return Ok(item);
    }
    let digits = match word.split_at_checked(2) {
        Some(("0x" | "0X", digits)) if encoding == Encoding::Hex => digits,
        _ => word,
    };
    Id::parse(digits, encoding).map(Item::Id).or_else(|error| match Uuid::try_parse(word) {
        // 32 decimal digits are an overflow, though they would do as a UUID without hyphens.
        Ok(uuid) if !word.bytes().all(|b| b.is_ascii_digit()) => Ok(Item::Uuid(uuid)),
        _ => Err(format!("{}: {}", quote(digits), explain(digits, error))),
    })
}

fn negative(word: &str) -> Option<Id> {
    let digits = word.strip_prefix('-')?.trim_start_matches('0');
    let signed = word.parse::<i64>().ok().filter(|_| digits.len() >= FEWEST_DIGITS_WHEN_NEGATIVE)?;
    Some(signed.cast_unsigned().into())
}

/// The last long number in a link's path. Discord's have the server's and the channel's before it.
fn linked(word: &str) -> Option<Id> {
    let link = word.trim_matches(['<', '>']);
    let address = link.strip_prefix("https://").or_else(|| link.strip_prefix("http://"))?;
    let path = address.split(['?', '#']).next()?;
    path.rsplit('/').filter(|part| part.len() >= FEWEST_DIGITS_IN_A_ROW).find_map(|part| part.parse().ok())
}

fn explain(word: &str, error: ParseIdError) -> String {
    let cure = match error.kind() {
        _ if word.contains(['e', 'E', '.']) && is_float(word) => return ROUNDED.to_owned(),
        ParseIdErrorKind::Character('\0' | '\u{fffd}') => "Save the list as plain text in UTF-8",
        ParseIdErrorKind::Character('-') if word.parse::<i64>().is_ok() => {
            "An ID is never negative, unless it has outgrown 63 bits"
        }
        ParseIdErrorKind::Character(c) if !c.is_alphanumeric() => {
            "Give the ID alone, without separators in it, or give --find"
        }
        _ => "Remove what is not an ID; if this is one, name its encoding with --encoding",
    };
    format!("{error}. {cure}")
}

/// With a decimal point or a decimal comma.
pub fn is_float(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.replacen(',', ".", 1).parse::<f64>().is_ok()
}

/// Escaped, so that it can't steer the terminal.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
