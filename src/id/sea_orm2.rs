//! An ID is a `BigInteger` column in SeaORM, and can be a primary key.
//!
//! Arrays of IDs aren't supported. An ID of 2^63 or more becomes text (see `value_of`), and SeaORM panics on an array
//! whose elements have different types.

use std::sync::Arc;

use sea_orm::sea_query::{self, ArrayType, ColumnType, Nullable, ValueTypeErr};
use sea_orm::{ActiveValue, ColIdx, DbErr, IntoActiveValue, QueryResult, TryFromU64, TryGetError, TryGetable, Value};

use super::{Id, TypedId};

/// SeaORM gives this conversion no way to fail, so an ID that fits no `BIGINT` becomes text for the database to refuse.
///
/// The text is a sentence because SQLite would round bare digits to a float. An unsigned value is no option either, as
/// it makes SeaORM's drivers panic.
fn value_of(id: Id) -> Value {
    match i64::try_from(id) {
        Ok(signed) => signed.into(),
        Err(_) => format!("{id} doesn't fit a signed 64-bit integer").into(),
    }
}

/// The reverse of [`value_of`]. It must also read the sentence for a large ID, because SeaORM turns a model's fields
/// into values and back, and panics if that fails.
fn id_in(value: &Value) -> Option<Id> {
    match value {
        Value::BigInt(Some(signed)) => Id::try_from(*signed).ok(),
        Value::String(Some(text)) => {
            let first_word = text.split(' ').next()?;
            let id = first_word.parse().ok()?;
            // Other text that starts with digits is not an ID.
            (value_of(id) == *value).then_some(id)
        }
        _ => None,
    }
}

fn read(row: &QueryResult, column: impl ColIdx) -> Result<Id, TryGetError> {
    Id::try_from(i64::try_get_by(row, column)?)
        .map_err(|error| TryGetError::DbErr(DbErr::TryIntoErr { from: "i64", into: "Id", source: Arc::new(error) }))
}

/// Implements the six traits that SeaORM needs of a column's type. They are the same for `Id` and `TypedId`.
macro_rules! column_type {
    ($id:ty $(, $label:ident)?) => {
        impl<$($label)?> From<$id> for Value {
            fn from(id: $id) -> Self {
                value_of(Id::from_u64(id.as_u64()))
            }
        }

        /// Fails for a negative number.
        impl<$($label)?> TryGetable for $id {
            fn try_get_by<I: ColIdx>(row: &QueryResult, column: I) -> Result<Self, TryGetError> {
                read(row, column).map(|id| Self::from_u64(id.as_u64()))
            }
        }

        // `ValueType` isn't imported, because its `try_from` would make calls to `TryFrom::try_from` ambiguous.
        impl<$($label)?> sea_query::ValueType for $id {
            fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
                id_in(&value).map(|id| Self::from_u64(id.as_u64())).ok_or(ValueTypeErr)
            }

            fn type_name() -> String {
                "Id".to_owned()
            }

            fn array_type() -> ArrayType {
                ArrayType::BigInt
            }

            fn column_type() -> ColumnType {
                ColumnType::BigInteger
            }
        }

        impl<$($label)?> Nullable for $id {
            fn null() -> Value {
                Value::BigInt(None)
            }
        }

        impl<$($label)?> IntoActiveValue<Self> for $id {
            fn into_active_value(self) -> ActiveValue<Self> {
                ActiveValue::Set(self)
            }
        }

        impl<$($label)?> TryFromU64 for $id {
            fn try_from_u64(raw: u64) -> Result<Self, DbErr> {
                Ok(Self::from_u64(raw))
            }
        }
    };
}

column_type!(Id);
column_type!(TypedId<T>, T);
