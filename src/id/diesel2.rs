//! An ID is a `BigInt` on every Diesel backend. `Id` and `TypedId` derive Diesel's other traits where they are defined.

use diesel::backend::Backend;
use diesel::deserialize::{self, FromSql};
use diesel::serialize::{self, Output, ToSql};
use diesel::sql_types::BigInt;

use super::{Id, TypedId};

/// Fails for an ID of 2^63 or more, which no `BIGINT` holds.
impl<DB: Backend> ToSql<BigInt, DB> for Id
where
    i64: ToSql<BigInt, DB>,
{
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, DB>) -> serialize::Result {
        i64::try_from(*self)?;
        // A backend may keep the reference until the query runs, and a local `i64` wouldn't live that long. So the ID's
        // own bytes are borrowed as an `i64`. The check above shows that they mean the same number.
        // SAFETY: `u64` and `i64` have the same size and alignment, and any bits are a valid `i64`. The new reference
        // lives no longer than `self`.
        let signed: &'b i64 = unsafe { &*std::ptr::from_ref(&self.0).cast() };
        signed.to_sql(out)
    }
}

/// Fails for a negative number.
impl<DB: Backend> FromSql<BigInt, DB> for Id
where
    i64: FromSql<BigInt, DB>,
{
    fn from_sql(value: DB::RawValue<'_>) -> deserialize::Result<Self> {
        Ok(Self::try_from(i64::from_sql(value)?)?)
    }
}

impl<T, DB: Backend> ToSql<BigInt, DB> for TypedId<T>
where
    Id: ToSql<BigInt, DB>,
{
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, DB>) -> serialize::Result {
        self.id.to_sql(out)
    }
}

impl<T, DB: Backend> FromSql<BigInt, DB> for TypedId<T>
where
    Id: FromSql<BigInt, DB>,
{
    fn from_sql(value: DB::RawValue<'_>) -> deserialize::Result<Self> {
        Id::from_sql(value).map(Self::from_id)
    }
}
