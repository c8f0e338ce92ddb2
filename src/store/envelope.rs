//! The frame around stored text: `KIND FORMAT BODY check=CHECKSUM`, on one line.
//!
//! The checksum is there because a changed digit in a time would otherwise read as a valid, earlier floor.

use super::StoreError;

const FORMAT: u64 = 1;

pub(crate) fn wrap(kind: &str, body: &str) -> String {
    let line = format!("{kind} {FORMAT} {body}");
    format!("{line} check={:016x}", hash(&line))
}

pub(crate) fn unwrap<'a>(kind: &str, text: &'a str) -> Result<&'a str, StoreError> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let header = text.split_once(' ').filter(|(found, _)| *found == kind).and_then(|(_, rest)| rest.split_once(' '));
    let Some((Ok(format), rest)) = header.map(|(format, rest)| (format.parse::<u64>(), rest)) else {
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

/// 64-bit FNV-1a. Stored texts hold it, so it must never change.
pub(crate) fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
