//! An ID's text, on the stack.

use std::fmt;
use std::ops::Deref;

/// The length of the longest text, which is `u64::MAX` in decimal.
pub(super) const CAPACITY: usize = 20;

/// The text made by [`Id::encode`](crate::Id::encode). It derefs to `str`.
#[derive(Clone, Copy)]
pub struct Encoded {
    /// All ASCII. The text is the last `len` of them.
    bytes: [u8; CAPACITY],
    len: u8,
}

impl Encoded {
    /// The text made of the last `len` of these bytes.
    ///
    /// # Safety
    ///
    /// All of `bytes` must be ASCII.
    #[inline(always)]
    pub(super) unsafe fn from_ascii_tail(bytes: [u8; CAPACITY], len: usize) -> Self {
        Self { bytes, len: len as u8 }
    }

    /// Drops the leading zeros, but keeps at least one digit. `zero` is the alphabet's digit for 0.
    #[inline]
    pub(super) fn without_leading(mut self, zero: u8) -> Self {
        let first_nonzero = self.bytes().position(|digit| digit != zero);
        let padding = first_nonzero.unwrap_or(self.len() - 1);
        self.len -= padding as u8;
        self
    }

    /// The text.
    #[inline]
    pub fn as_str(&self) -> &str {
        // SAFETY: `bytes` is all ASCII, so any part of it is UTF-8.
        unsafe { str::from_utf8_unchecked(&self.bytes[CAPACITY - usize::from(self.len)..]) }
    }
}

impl Deref for Encoded {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Encoded {
    fn as_ref(&self) -> &str {
        self
    }
}

impl From<Encoded> for String {
    fn from(text: Encoded) -> Self {
        text.as_str().to_owned()
    }
}

impl PartialEq for Encoded {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Encoded {}

impl PartialEq<&str> for Encoded {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
