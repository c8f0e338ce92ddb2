//! An ID is a `BIGINT` to tokio-postgres and postgres. Both libraries then support arrays of IDs with no more code.

use std::error::Error;

use bytes::BytesMut;
use postgres_types::{FromSql, IsNull, ToSql, Type, accepts, to_sql_checked};

use super::{Id, TypedId};

type Failure = Box<dyn Error + Send + Sync>;

/// Fails for an ID of 2^63 or more, which no `BIGINT` holds.
impl ToSql for Id {
    fn to_sql(&self, column: &Type, out: &mut BytesMut) -> Result<IsNull, Failure> {
        i64::try_from(*self)?.to_sql(column, out)
    }

    accepts!(INT8);
    to_sql_checked!();
}

/// Fails for a negative number.
impl FromSql<'_> for Id {
    fn from_sql(column: &Type, raw: &[u8]) -> Result<Self, Failure> {
        Ok(Self::try_from(i64::from_sql(column, raw)?)?)
    }

    accepts!(INT8);
}

impl<T> ToSql for TypedId<T> {
    fn to_sql(&self, column: &Type, out: &mut BytesMut) -> Result<IsNull, Failure> {
        self.id.to_sql(column, out)
    }

    accepts!(INT8);
    to_sql_checked!();
}

impl<T> FromSql<'_> for TypedId<T> {
    fn from_sql(column: &Type, raw: &[u8]) -> Result<Self, Failure> {
        Id::from_sql(column, raw).map(Self::from_id)
    }

    accepts!(INT8);
}
