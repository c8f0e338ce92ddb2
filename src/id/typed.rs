//! IDs that carry a type, so that the compiler refuses a user's ID where an order's is expected.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::str::FromStr;

use super::{Encoded, Encoding, Id, ParseIdError, SignError};

/// The [`Id`] of a `T`. It can't be passed as, or compared with, the ID of anything else.
///
/// `T` is any type, usually the struct that the ID names. It is only a label: the value is the same 8 bytes as an `Id`,
/// has the same text, and works with every library that an `Id` does. A type alias gives it a short name:
///
/// ```
/// use floeid::{Generator, TypedId};
///
/// type OrderId = TypedId<Order>;
///
/// struct Order {
///     id: OrderId,
/// }
///
/// let ids = Generator::new(7)?;
/// let order = Order { id: ids.next_id()?.into() };
/// assert_eq!(order.id.to_string().parse::<OrderId>()?, order.id);
/// assert_eq!(ids.layout().decode(order.id).node(), 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// One kind of ID doesn't turn into another, not even with `into`:
///
/// ```compile_fail,E0277
/// # use floeid::TypedId;
/// # struct Order;
/// # struct User;
/// let order: TypedId<Order> = TypedId::<User>::from_u64(7).into();
/// ```
///
/// To do that on purpose, go through [`untyped`](Self::untyped):
///
/// ```
/// # use floeid::TypedId;
/// # struct Order;
/// # struct User;
/// let order: TypedId<Order> = TypedId::<User>::from_u64(7).untyped().into();
/// ```
#[cfg_attr(feature = "diesel2", derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow))]
#[cfg_attr(feature = "diesel2", diesel(sql_type = diesel::sql_types::BigInt))]
#[repr(transparent)]
pub struct TypedId<T> {
    pub(super) id: Id,
    /// With `fn() -> T` in place of `T`, the ID is `Send` and `Sync` whatever `T` is.
    label: PhantomData<fn() -> T>,
}

impl<T> TypedId<T> {
    /// Labels an ID. Users have `into`, and `from_u64` for constants.
    #[inline]
    pub(super) const fn from_id(id: Id) -> Self {
        Self { id, label: PhantomData }
    }

    /// The ID with this number. This can be used in a `const`.
    #[inline]
    pub const fn from_u64(raw: u64) -> Self {
        Self::from_id(Id::from_u64(raw))
    }

    /// The ID without its label.
    #[inline]
    pub const fn untyped(self) -> Id {
        self.id
    }

    /// The ID's number.
    #[inline]
    pub const fn as_u64(self) -> u64 {
        self.id.as_u64()
    }

    /// The ID as text, as [`Id::encode`] writes it.
    #[inline(always)] // For the same reason as `Id::encode`.
    pub fn encode(self, encoding: Encoding) -> Encoded {
        self.id.encode(encoding)
    }

    /// Reads an ID, as [`Id::parse`] does.
    ///
    /// # Errors
    ///
    /// The text is empty, has a character that is not a digit of the encoding, or is above 2^64 - 1.
    #[inline(always)] // For the same reason as `Id::encode`.
    pub fn parse(text: &str, encoding: Encoding) -> Result<Self, ParseIdError> {
        Id::parse(text, encoding).map(Self::from_id)
    }
}

impl<T> From<Id> for TypedId<T> {
    #[inline]
    fn from(id: Id) -> Self {
        Self::from_id(id)
    }
}

impl<T> From<TypedId<T>> for Id {
    #[inline]
    fn from(typed: TypedId<T>) -> Self {
        typed.id
    }
}

/// Fails for a negative number.
impl<T> TryFrom<i64> for TypedId<T> {
    type Error = SignError;

    #[inline]
    fn try_from(signed: i64) -> Result<Self, SignError> {
        Id::try_from(signed).map(Self::from_id)
    }
}

/// Fails for an ID of 2^63 or more. No generator issues such an ID.
impl<T> TryFrom<TypedId<T>> for i64 {
    type Error = SignError;

    #[inline]
    fn try_from(typed: TypedId<T>) -> Result<Self, SignError> {
        i64::try_from(typed.id)
    }
}

impl<T> fmt::Display for TypedId<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl<T> FromStr for TypedId<T> {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        text.parse().map(Self::from_id)
    }
}

// The remaining traits are written by hand, because `derive` would require `T` to implement each of them too.

impl<T> fmt::Debug for TypedId<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedId").field(&self.as_u64()).finish()
    }
}

impl<T> Clone for TypedId<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for TypedId<T> {}

impl<T> PartialEq for TypedId<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for TypedId<T> {}

impl<T> PartialOrd for TypedId<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for TypedId<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl<T> Hash for TypedId<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}
