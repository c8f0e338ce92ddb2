//! Reads libpq's other form: `host=db dbname=shop password='two words'`.

use floeid::store::StoreError;

use super::parts::Parts;
use crate::connection::scheme::unusable;

pub(super) fn read(text: &str) -> Result<Parts, StoreError> {
    let malformed = || unusable("it has libpq's form `host=db dbname=shop`, and a word lacks its `=` or closing quote");
    let mut parts = Parts::default();
    let mut rest = text;
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=').ok_or_else(malformed)?;
        let key = key.trim_end();
        // Anything else may be the second half of a password with a space in it.
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(malformed());
        }
        let after = after.trim_start();
        let is_quoted = after.starts_with('\'');
        let mut characters = after.strip_prefix('\'').unwrap_or(after).chars();
        let mut value = String::new();
        loop {
            match characters.next() {
                Some('\\') => value.extend(characters.next()),
                Some('\'') if is_quoted => break,
                Some(space) if space.is_whitespace() && !is_quoted => break,
                Some(character) => value.push(character),
                None if is_quoted => return Err(malformed()),
                None => break,
            }
        }
        // `host=db;password=x` is .NET's form. Read as one host, its password would show in every error.
        if key != "password" && value.contains(';') {
            return Err(unusable("in libpq's form `host=db dbname=shop`, spaces separate the words"));
        }
        parts.parameters.retain(|(earlier, _)| earlier != key);
        parts.parameters.push((key.to_owned(), value));
        rest = characters.as_str().trim_start();
    }
    Ok(parts)
}
