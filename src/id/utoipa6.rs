//! An ID's OpenAPI schema, which describes the decimal string that serde writes.

use std::borrow::Cow;

use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use super::schema::{DESCRIPTION, EXAMPLE, NAME, PATTERN};
use super::{Id, TypedId};

impl PartialSchema for Id {
    fn schema() -> RefOr<Schema> {
        let string = ObjectBuilder::new().schema_type(Type::String).pattern(Some(PATTERN));
        string.description(Some(DESCRIPTION)).examples([EXAMPLE]).into()
    }
}

impl ToSchema for Id {
    fn name() -> Cow<'static, str> {
        NAME.into()
    }
}

impl<T> PartialSchema for TypedId<T> {
    fn schema() -> RefOr<Schema> {
        Id::schema()
    }
}

impl<T> ToSchema for TypedId<T> {
    fn name() -> Cow<'static, str> {
        Id::name()
    }
}
