//! An ID is a string in human-readable formats, because JavaScript rounds numbers above 2^53, and a `u64` in others.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Encoding, Id, TypedId};

/// A decimal string in human-readable formats, otherwise a `u64`.
impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(&self.encode(Encoding::Decimal))
        } else {
            serializer.serialize_u64(self.0)
        }
    }
}

/// Reads a decimal string or an integer. A float is refused: it may have lost digits.
impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(Visitor)
        } else {
            deserializer.deserialize_u64(Visitor)
        }
    }
}

impl<T> Serialize for TypedId<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id.serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for TypedId<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Id::deserialize(deserializer).map(Self::from_id)
    }
}

struct Visitor;

impl de::Visitor<'_> for Visitor {
    type Value = Id;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an ID, as a decimal string or an integer")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Id, E> {
        text.parse().map_err(|error| E::custom(format_args!("invalid ID: {error}")))
    }

    fn visit_u64<E: de::Error>(self, raw: u64) -> Result<Id, E> {
        Ok(Id(raw))
    }

    fn visit_i64<E: de::Error>(self, signed: i64) -> Result<Id, E> {
        Id::try_from(signed).map_err(E::custom)
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Id, E> {
        Err(E::custom(format_args!("{float:?} is a float, which may have lost digits: send the ID as a string")))
    }
}

/// Writes an [`Id`] as a number, for `#[serde(with = "floeid::as_number")]`. Reading still takes both forms.
///
/// JavaScript rounds such a number unless the layout is [`Layout::JS_SAFE`](crate::Layout::JS_SAFE).
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Order {
///     #[serde(with = "floeid::as_number")]
///     id: floeid::Id,
///     #[serde(with = "floeid::as_number::option", default)]
///     parent: Option<floeid::Id>,
/// }
///
/// let order = Order { id: 7.into(), parent: None };
/// assert_eq!(serde_json::to_string(&order)?, r#"{"id":7,"parent":null}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub mod as_number {
    use super::{Deserialize, Deserializer, Id, Serializer};

    /// Writes the ID as a `u64`.
    ///
    /// # Errors
    ///
    /// The serializer fails.
    pub fn serialize<S: Serializer>(id: &Id, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(id.0)
    }

    /// Reads an integer or a decimal string.
    ///
    /// # Errors
    ///
    /// The value is neither, or is negative or above 2^64 - 1.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
        Id::deserialize(deserializer)
    }

    /// Writes an `Option<Id>` as a number or a null.
    pub mod option {
        use serde::{Deserialize, Deserializer, Serialize, Serializer};

        use crate::id::Id;

        /// Writes the ID as an optional `u64`.
        ///
        /// # Errors
        ///
        /// The serializer fails.
        pub fn serialize<S: Serializer>(id: &Option<Id>, serializer: S) -> Result<S::Ok, S::Error> {
            id.map(u64::from).serialize(serializer)
        }

        /// Reads a null, an integer or a decimal string.
        ///
        /// # Errors
        ///
        /// The value is none of these, or is negative or above 2^64 - 1.
        pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Id>, D::Error> {
            Option::deserialize(deserializer)
        }
    }

    /// Writes a [`TypedId`](crate::TypedId) as a number.
    pub mod typed {
        use serde::{Deserialize, Deserializer, Serializer};

        use crate::id::TypedId;

        /// Writes the ID as a `u64`.
        ///
        /// # Errors
        ///
        /// The serializer fails.
        pub fn serialize<T, S: Serializer>(id: &TypedId<T>, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_u64(id.as_u64())
        }

        /// Reads an integer or a decimal string.
        ///
        /// # Errors
        ///
        /// The value is neither, or is negative or above 2^64 - 1.
        pub fn deserialize<'de, T, D: Deserializer<'de>>(deserializer: D) -> Result<TypedId<T>, D::Error> {
            TypedId::deserialize(deserializer)
        }
    }

    /// Writes an `Option` of a [`TypedId`](crate::TypedId) as a number or a null.
    pub mod typed_option {
        use serde::{Deserialize, Deserializer, Serialize, Serializer};

        use crate::id::TypedId;

        /// Writes the ID as an optional `u64`.
        ///
        /// # Errors
        ///
        /// The serializer fails.
        pub fn serialize<T, S: Serializer>(id: &Option<TypedId<T>>, serializer: S) -> Result<S::Ok, S::Error> {
            id.map(TypedId::as_u64).serialize(serializer)
        }

        /// Reads a null, an integer or a decimal string.
        ///
        /// # Errors
        ///
        /// The value is none of these, or is negative or above 2^64 - 1.
        pub fn deserialize<'de, T, D: Deserializer<'de>>(deserializer: D) -> Result<Option<TypedId<T>>, D::Error> {
            Option::deserialize(deserializer)
        }
    }
}
