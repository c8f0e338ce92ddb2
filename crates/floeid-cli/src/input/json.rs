//! Reads IDs out of JSON objects: a server's reply, one object a line, or an array of objects.
//!
//! A *document* is one such object or array, on any number of lines. An array of bare IDs is read as a list, not here.

use floeid::Encoding;
use serde_json::{Map, Value};

use super::list::one_item;
use super::row::{self, Column};
use super::sink::Sink;

/// A document is held whole, which is why it has a limit.
const MAX_BYTES: usize = 16 << 20;
/// How many opening brackets may stand on lines of their own before a document's first key.
const MAX_LONE_BRACKETS: usize = 7;
const DEFAULT_KEYS: [&str; 2] = ["id", "ids"];

pub struct Documents {
    column: Option<Column>,
    encoding: Encoding,
    /// The opening brackets that stood alone on the last lines. The next line shows whether they began a document or a
    /// list.
    brackets: String,
    /// The text so far of the document being read.
    text: String,
    /// The number of that document's first line.
    start: u64,
    /// How many of that document's brackets are open.
    depth: usize,
}

impl Documents {
    pub fn new(column: Option<&Column>, encoding: Encoding) -> Self {
        Self { column: column.cloned(), encoding, brackets: String::new(), text: String::new(), start: 0, depth: 0 }
    }

    pub fn is_open(&self) -> bool {
        self.depth > 0
    }

    /// Takes the line if it is, or may be, part of a document. Returns false if the caller must read the line itself.
    pub fn takes(&mut self, number: u64, line: &str, sink: &mut impl Sink) -> bool {
        let line = line.trim_start_matches('\u{feff}').trim();
        if !self.is_open() {
            let is_only_brackets = line.chars().all(|c| "[{ ".contains(c));
            if is_only_brackets && self.brackets.len() + line.len() <= MAX_LONE_BRACKETS {
                self.brackets.push_str(line);
                return true;
            }
            let brackets = std::mem::take(&mut self.brackets);
            if !starts_an_object(&brackets, line) {
                return false;
            }
            self.start = number;
            self.append(&brackets);
        }
        self.append(line);
        if !self.is_open() {
            self.finish(sink);
        }
        true
    }

    /// Parses the text so far, when its last bracket has closed or the input has ended.
    pub fn finish(&mut self, sink: &mut impl Sink) {
        let text = std::mem::take(&mut self.text);
        if text.len() > MAX_BYTES {
            let cure = "give one object a line, as `jq -c '.[]'` does";
            return sink.fault(self.start, &format!("this JSON is over {MAX_BYTES} bytes long: {cure}"));
        }
        // An object that was cut out of an array has a comma after it.
        let text = text.trim_end_matches([',', '\n']);
        // There may be several documents: `curl` adds no line ending, so two replies can share a line.
        for document in serde_json::Deserializer::from_str(text).into_iter() {
            match document {
                Ok(document) => self.read(&document, sink),
                Err(error) => sink.fault(self.start, &format!("the JSON that starts here can't be read: {error}")),
            }
        }
    }

    /// Adds the line to the document's text, and counts the brackets that it opens and closes.
    fn append(&mut self, line: &str) {
        if self.text.len() <= MAX_BYTES {
            self.text.extend([line, "\n"]);
        }
        // A JSON string can't hold a line break, so each line starts outside any string.
        let (mut in_string, mut escaped) = (false, false);
        for byte in line.bytes() {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => in_string = !in_string,
                b'{' | b'[' if !in_string => self.depth += 1,
                b'}' | b']' if !in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    fn read(&self, document: &Value, sink: &mut impl Sink) {
        for object in elements(document) {
            let found = object.as_object().ok_or_else(|| "this JSON mixes objects and other values".to_owned());
            match found.and_then(|object| self.field(object)) {
                Ok(field) => elements(field).iter().for_each(|value| self.value(value, sink)),
                // One fault is enough, as the other objects are likely to have the same keys.
                Err(fault) => return sink.fault(self.start, &fault),
            }
        }
    }

    /// The value of the key that holds the IDs. Exactly one key of the object must match.
    fn field<'a>(&self, object: &'a Map<String, Value>) -> Result<&'a Value, String> {
        let is_wanted = |key: &str| match &self.column {
            Some(Column::Name(name)) => key.eq_ignore_ascii_case(name),
            Some(Column::Number(_)) => false,
            None => DEFAULT_KEYS.iter().any(|name| key.eq_ignore_ascii_case(name)),
        };
        let mut wanted = object.iter().filter(|(key, _)| is_wanted(key));
        if let (Some((_, value)), None) = (wanted.next(), wanted.next()) {
            return Ok(value);
        }
        let keys = row::quote_names(&Vec::from_iter(object.keys().cloned()));
        Err(format!(
            "this JSON object has the keys {keys}. Name the one with the IDs with --column, or pick them with `jq`"
        ))
    }

    fn value(&self, value: &Value, sink: &mut impl Sink) {
        let item = match value {
            Value::String(text) => one_item(text, self.encoding),
            Value::Number(number) => one_item(&number.to_string(), Encoding::Decimal),
            _ => Err("an ID in JSON is a string or a number. Pick the IDs with `jq`".to_owned()),
        };
        match item {
            Ok(item) => sink.item(self.start, item),
            Err(fault) => sink.fault(self.start, &fault),
        }
    }
}

/// Whether a brace and then a key open the line, with `brackets` put before it. A brace alone isn't enough: `{1,2}` and
/// `{"1","2"}` are PostgreSQL's arrays, which are read as lists.
fn starts_an_object(brackets: &str, line: &str) -> bool {
    let rest = line.trim_start_matches(['[', '{', ' ']);
    let has_brace = brackets.contains('{') || line[..line.len() - rest.len()].contains('{');
    let after_key = rest.strip_prefix('"').and_then(|key| key.split_once('"'));
    has_brace && after_key.is_some_and(|(_, after)| after.trim_start().starts_with(':'))
}

/// An array's elements, or any other value alone.
fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
