//! IDs in JSON objects: a server's reply, one object a line, or an array of objects. An array of bare IDs is a list.

use floeid::Encoding;
use serde_json::{Map, Value};

use super::id_column::one_item;
use super::reader::Sink;
use super::table::{self, Column};

/// A document is held whole, which is why it has a limit.
const MAX_BYTES: usize = 16 << 20;
const DEFAULT_KEYS: [&str; 2] = ["id", "ids"];

pub struct Documents {
    column: Option<Column>,
    encoding: Encoding,
    /// The brackets on the lines just before, which may be the start of an indented document or of a list.
    brackets: String,
    /// The document being read: its text so far, its first line, and how many of its brackets are open.
    text: String,
    start: u64,
    depth: usize,
}

impl Documents {
    pub fn new(column: Option<&Column>, encoding: Encoding) -> Self {
        Self { column: column.cloned(), encoding, brackets: String::new(), text: String::new(), start: 0, depth: 0 }
    }

    pub fn is_open(&self) -> bool {
        self.depth > 0
    }

    /// Reads the line if it is part of a document. False if it isn't.
    pub fn takes(&mut self, number: u64, line: &str, sink: &mut impl Sink) -> bool {
        let line = line.trim_start_matches('\u{feff}').trim();
        if !self.is_open() {
            if line.chars().all(|c| "[{ ".contains(c)) && self.brackets.len() + line.len() < 8 {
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

    /// Reads the document that has ended, or that the input ended in.
    pub fn finish(&mut self, sink: &mut impl Sink) {
        let text = std::mem::take(&mut self.text);
        if text.len() > MAX_BYTES {
            let cure = "give one object a line, as `jq -c '.[]'` does";
            return sink.fault(self.start, &format!("this JSON is over {MAX_BYTES} bytes long: {cure}"));
        }
        // `curl` adds no line end, so two replies can share a line. Objects cut from an array have a comma after them.
        for document in serde_json::Deserializer::from_str(text.trim_end_matches([',', '\n'])).into_iter() {
            match document {
                Ok(document) => self.read(&document, sink),
                Err(error) => sink.fault(self.start, &format!("the JSON that starts here can't be read: {error}")),
            }
        }
    }

    fn append(&mut self, line: &str) {
        if self.text.len() <= MAX_BYTES {
            self.text.extend([line, "\n"]);
        }
        // No string goes on over a line's end.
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
                // The other objects are likely to have the same keys.
                Err(fault) => return sink.fault(self.start, &fault),
            }
        }
    }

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
        let keys = table::quote_names(&Vec::from_iter(object.keys().cloned()));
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

/// A brace and then a key. `{1,2}` and `{"1","2"}` are PostgreSQL's arrays, and so lists.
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
