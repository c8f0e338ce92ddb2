//! The text encodings and their names.

use std::fmt;
use std::str::FromStr;

use super::ParseEncodingError;

/// A way to write an [`Id`](crate::Id) as text. In the padded encodings, sorting the texts byte by byte sorts the IDs.
///
/// ```
/// use floeid::{Encoding, Id};
///
/// let encoding: Encoding = "Base62".parse()?;
/// assert_eq!(Id::from(61).encode(encoding), "0000000000z");
/// # Ok::<(), floeid::ParseEncodingError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// `0-9`, unpadded.
    #[default]
    Decimal,
    /// `0-9a-f`, padded to 16 characters. Reading ignores case.
    Hex,
    /// Crockford's, in upper case, padded to 13 characters. Reading ignores case, and takes O as 0, I and L as 1.
    Base32,
    /// `0-9a-z`, unpadded. Reading ignores case.
    Base36,
    /// `1-9a-zA-Z` without `l`, `I` and `O`, unpadded. Lower case comes first, unlike in Bitcoin's alphabet.
    Base58,
    /// `0-9A-Za-z`, padded to 11 characters.
    Base62,
}

impl Encoding {
    /// Every encoding.
    pub const ALL: &[Self] = &[Self::Decimal, Self::Hex, Self::Base32, Self::Base36, Self::Base58, Self::Base62];

    /// The name that `Display` prints and [`str::parse`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Decimal => "decimal",
            Self::Hex => "hex",
            Self::Base32 => "base32",
            Self::Base36 => "base36",
            Self::Base58 => "base58",
            Self::Base62 => "base62",
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads an encoding's [name](Encoding::name) in any letter case, and fails for any other text.
impl FromStr for Encoding {
    type Err = ParseEncodingError;

    fn from_str(name: &str) -> Result<Self, ParseEncodingError> {
        let known = Self::ALL.iter().find(|encoding| encoding.name().eq_ignore_ascii_case(name.trim()));
        known.copied().ok_or_else(|| ParseEncodingError(name.to_owned()))
    }
}
