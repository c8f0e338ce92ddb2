//! Why text or a number is not an ID.

use std::fmt;

use super::{Encoding, Id};

/// Text that is not an ID.
///
/// ```
/// let error = "12x4".parse::<floeid::Id>().unwrap_err();
/// assert_eq!(error.to_string(), "'x' at position 3 is not a decimal digit (0-9)");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseIdError {
    pub(super) kind: ParseIdErrorKind,
    pub(super) index: usize,
    pub(super) encoding: Encoding,
}

/// What kind of fault a [`ParseIdError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParseIdErrorKind {
    /// The text is empty.
    Empty,
    /// This character is not a digit of the encoding.
    Character(char),
    /// The number is above 2^64 - 1.
    Overflow,
}

impl ParseIdError {
    /// What kind of fault this is.
    pub fn kind(&self) -> ParseIdErrorKind {
        self.kind
    }

    /// Which character is at fault, counted from 1. For an overflow, the first digit that doesn't fit.
    pub fn position(&self) -> usize {
        self.index + 1
    }
}

impl fmt::Display for ParseIdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (position, encoding) = (self.position(), self.encoding);
        let digits = match encoding {
            Encoding::Decimal => "0-9",
            Encoding::Hex => "0-9, a-f",
            Encoding::Base32 => "0-9, A-Z but U",
            Encoding::Base36 => "0-9, a-z",
            Encoding::Base58 => "1-9, a-z but l, A-Z but I and O",
            Encoding::Base62 => "0-9, A-Z, a-z",
        };
        match self.kind {
            ParseIdErrorKind::Empty => write!(f, "the text is empty: position 1 needs a {encoding} digit ({digits})"),
            ParseIdErrorKind::Character(foreign) => {
                write!(f, "{foreign:?} at position {position} is not a {encoding} digit ({digits})")
            }
            ParseIdErrorKind::Overflow => {
                let largest = Id(u64::MAX).encode(encoding);
                write!(f, "the number outgrows 64 bits at position {position}: the largest {encoding} ID is {largest}")
            }
        }
    }
}

impl std::error::Error for ParseIdError {}

/// Text that names no [`Encoding`]. The message lists the known names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseEncodingError(pub(super) String);

impl fmt::Display for ParseEncodingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known: Vec<_> = Encoding::ALL.iter().map(|encoding| encoding.name()).collect();
        write!(f, "unknown encoding {:?}: use one of {}", self.0, known.join(", "))
    }
}

impl std::error::Error for ParseEncodingError {}

/// A conversion between [`Id`] and `i64` that would change the sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignError(pub(super) i128);

impl fmt::Display for SignError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            negative @ ..0 => write!(f, "{negative} is negative, and an ID is 0 or more"),
            large => write!(f, "ID {large} doesn't fit a signed 64-bit integer, which ends at {}", i64::MAX),
        }
    }
}

impl std::error::Error for SignError {}
