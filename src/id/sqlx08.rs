//! An ID is a `BIGINT` in sqlx 0.8. The traits are imported from `sqlx-core`, and `sqlx` re-exports them.

use sqlx_core08::database::Database;
use sqlx_core08::decode::Decode;
use sqlx_core08::encode::{Encode, IsNull};
use sqlx_core08::error::BoxDynError;
use sqlx_core08::types::Type;

use super::{Id, TypedId};

impl<DB: Database> Type<DB> for Id
where
    i64: Type<DB>,
{
    fn type_info() -> DB::TypeInfo {
        i64::type_info()
    }

    fn compatible(column: &DB::TypeInfo) -> bool {
        i64::compatible(column)
    }
}

/// Fails for an ID of 2^63 or more, which no `BIGINT` holds.
impl<'q, DB: Database> Encode<'q, DB> for Id
where
    i64: Encode<'q, DB>,
{
    fn encode_by_ref(&self, buffer: &mut DB::ArgumentBuffer<'q>) -> Result<IsNull, BoxDynError> {
        Encode::<DB>::encode(i64::try_from(*self)?, buffer)
    }
}

/// Fails for a negative number.
impl<'r, DB: Database> Decode<'r, DB> for Id
where
    i64: Decode<'r, DB>,
{
    fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Ok(Self::try_from(i64::decode(value)?)?)
    }
}

impl<T, DB: Database> Type<DB> for TypedId<T>
where
    Id: Type<DB>,
{
    fn type_info() -> DB::TypeInfo {
        Id::type_info()
    }

    fn compatible(column: &DB::TypeInfo) -> bool {
        Id::compatible(column)
    }
}

impl<'q, T, DB: Database> Encode<'q, DB> for TypedId<T>
where
    Id: Encode<'q, DB>,
{
    fn encode_by_ref(&self, buffer: &mut DB::ArgumentBuffer<'q>) -> Result<IsNull, BoxDynError> {
        self.id.encode_by_ref(buffer)
    }
}

impl<'r, T, DB: Database> Decode<'r, DB> for TypedId<T>
where
    Id: Decode<'r, DB>,
{
    fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Id::decode(value).map(Self::from_id)
    }
}

/// A list of IDs is a `BIGINT[]`. This has its own feature because the trait is in sqlx's PostgreSQL driver, which
/// users of other databases shouldn't have to compile.
#[cfg(feature = "sqlx08-postgres")]
mod arrays {
    use sqlx_postgres08::{PgHasArrayType, PgTypeInfo};

    use super::{Id, TypedId};

    impl PgHasArrayType for Id {
        fn array_type_info() -> PgTypeInfo {
            i64::array_type_info()
        }
    }

    impl<T> PgHasArrayType for TypedId<T> {
        fn array_type_info() -> PgTypeInfo {
            Id::array_type_info()
        }
    }
}
