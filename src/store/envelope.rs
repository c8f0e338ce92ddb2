//! The frame around stored text: `KIND FORMAT BODY check=CHECKSUM`, on one line.
//!
//! Without the checksum, one changed digit could turn a record's time into a valid, earlier one. The node's next holder
//! would then issue IDs that were issued before.

use super::StoreError;

const FORMAT: u64 = 1;

pub(crate) fn wrap(kind: &str, body: &str) -> String {
    let line = format!("{kind} {FORMAT} {body}");
    format!("{line} check={:016x}", hash(&line))
}

/// The body of a text that [`wrap`] made.
pub(crate) fn unwrap<'a>(kind: &str, text: &'a str) -> Result<&'a str, StoreError> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let Some((format, rest)) = split_header(kind, text) else {
        return Err(StoreError::damaged(format_args!("it doesn't start with `{kind}` and a format number")));
    };
    if format > FORMAT {
        return Err(StoreError::newer_format(format, FORMAT));
    }
    match rest.rsplit_once(" check=") {
        Some((body, _)) if wrap(kind, body) == text => Ok(body),
        _ => Err(StoreError::damaged("its checksum doesn't match")),
    }
}

/// The format's number, and what follows it.
fn split_header<'a>(kind: &str, text: &'a str) -> Option<(u64, &'a str)> {
    let after_kind = text.strip_prefix(kind)?.strip_prefix(' ')?;
    let (format, rest) = after_kind.split_once(' ')?;
    Some((format.parse().ok()?, rest))
}

/// 64-bit FNV-1a. Stored texts hold it, so it must never change.
pub(crate) fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
