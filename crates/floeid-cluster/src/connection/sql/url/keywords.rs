//! Reads libpq's keyword form, which PostgreSQL accepts in place of a URL: `host=db dbname=shop password='two words'`.

use floeid::store::StoreError;

use super::parts::Parts;
use crate::connection::scheme::unusable;

/// Each `key=value` becomes one of the [`Parts::parameters`]. If a key is given twice, the last value counts.
pub(super) fn read(text: &str) -> Result<Parts, StoreError> {
    let malformed = || unusable("it has libpq's form `host=db dbname=shop`, and a word lacks its `=` or closing quote");
    let mut parts = Parts::default();
    let mut rest = text;
    while !rest.is_empty() {
        let (key, after_key) = rest.split_once('=').ok_or_else(malformed)?;
        let key = key.trim_end();
        // Errors can show a key. One that isn't a plain name may start with the second half of a password that has a
        // space in it, so it is refused here, unseen.
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(malformed());
        }
        let (value, after_value) = read_value(after_key.trim_start()).ok_or_else(malformed)?;
        // `host=db;password=x` is .NET's form. If it were read as one host, the password would show in every error.
        if key != "password" && value.contains(';') {
            return Err(unusable("in libpq's form `host=db dbname=shop`, spaces separate the words"));
        }
        parts.parameters.retain(|(earlier, _)| earlier != key);
        parts.parameters.push((key.to_owned(), value));
        rest = after_value.trim_start();
    }
    Ok(parts)
}

/// The value at the start of `text`, and what follows it. `None` if its closing quote is missing.
fn read_value(text: &str) -> Option<(String, &str)> {
    let is_quoted = text.starts_with('\'');
    let mut characters = text.strip_prefix('\'').unwrap_or(text).chars();
    let mut value = String::new();
    loop {
        match characters.next() {
            // The character after a backslash stands for itself.
            Some('\\') => value.extend(characters.next()),
            Some('\'') if is_quoted => break,
            Some(space) if space.is_whitespace() && !is_quoted => break,
            Some(character) => value.push(character),
            None if is_quoted => return None,
            None => break,
        }
    }
    Some((value, characters.as_str()))
}
