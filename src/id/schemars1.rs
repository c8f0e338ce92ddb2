//! An ID's JSON Schema, which describes the decimal string that serde writes.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::schema::{DESCRIPTION, EXAMPLE, NAME, PATTERN};
use super::{Id, TypedId};

impl JsonSchema for Id {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        NAME.into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": PATTERN, "description": DESCRIPTION, "examples": [EXAMPLE] })
    }
}

impl<T> JsonSchema for TypedId<T> {
    fn inline_schema() -> bool {
        Id::inline_schema()
    }

    fn schema_name() -> Cow<'static, str> {
        Id::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Id::json_schema(generator)
    }
}
