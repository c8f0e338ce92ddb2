//! How a reserved node is written as a record that release 1 can read.
//!
//! Its `reserved_until` is the end of the year 9999. Its holder's `host` is `reserved:` and the purpose, percent-encoded
//! because a holder's text is ASCII without spaces. Its `ip` is `floor:` and the `reserved_until` from before.

use super::{Holder, Record, StoreError, StoreErrorKind};

const FOR_EVER: u64 = 253_402_300_799_999;
const PURPOSE: &str = "reserved:";
const FLOOR: &str = "floor:";
/// In bytes. Encoding can turn each into three characters, and a holder's `host` has room for 255.
const MAX_PURPOSE: usize = 80;

impl Record {
    /// What the node is set aside for, if [`reserve_nodes`](crate::reserve_nodes) did that.
    pub fn reserved_for(&self) -> Option<String> {
        if !self.is_reserved() {
            return None;
        }
        let encoded = self.holder()?.host().strip_prefix(PURPOSE)?;
        // Each piece but the first starts with the two hex digits of a byte.
        let mut pieces = encoded.split('%');
        let mut bytes = Vec::from(pieces.next()?);
        for piece in pieces {
            bytes.extend(piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()));
            bytes.extend(piece.bytes().skip(2));
        }
        Some(String::from_utf8_lossy(&bytes).replace(char::is_control, " "))
    }

    pub(crate) fn is_reserved(&self) -> bool {
        self.reserved_until_millis() == FOR_EVER
            && self.holder().is_some_and(|holder| holder.host().starts_with(PURPOSE))
    }
}

/// The purpose without the spaces around it.
pub(crate) fn check_purpose(purpose: &str) -> Result<&str, StoreError> {
    let purpose = purpose.trim();
    if (1..=MAX_PURPOSE).contains(&purpose.len()) && !purpose.contains(char::is_control) {
        return Ok(purpose);
    }
    let message = format!("say what the nodes are reserved for on one line of 1 to {MAX_PURPOSE} bytes");
    Err(StoreError::new(StoreErrorKind::InvalidInput, message))
}

pub(crate) fn record(node: u64, version: u64, token: u64, purpose: &str, floor: u64) -> Record {
    let encode = |byte: u8| {
        if byte.is_ascii_graphic() && byte != b'%' { char::from(byte).to_string() } else { format!("%{byte:02X}") }
    };
    let host = PURPOSE.to_owned() + &purpose.bytes().map(encode).collect::<String>();
    Record::new(node, version, token, FOR_EVER, Some(Holder::new(&host, &format!("{FLOOR}{floor}"), 0)))
}

/// The node's `reserved_until` from before it was reserved.
pub(crate) fn floor_before(record: &Record) -> u64 {
    record.holder().and_then(|holder| holder.ip().strip_prefix(FLOOR)?.parse().ok()).unwrap_or(0)
}
