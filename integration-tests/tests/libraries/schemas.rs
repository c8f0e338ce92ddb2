//! schemars and utoipa must describe what serde really writes.

use floeid::Id;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::UserId;

#[derive(Serialize, schemars::JsonSchema, utoipa::ToSchema)]
struct Order {
    id: Id,
    buyer: UserId,
    items: Vec<Id>,
    #[schema(inline)]
    seller: UserId,
}

#[derive(Serialize, utoipa::ToSchema)]
struct Page<T> {
    items: Vec<T>,
}

#[derive(OpenApi)]
#[openapi(components(schemas(Order, Page<UserId>)))]
struct Api;

/// Checks the schema's type, pattern and example against serde.
#[track_caller]
fn assert_describes_an_id(schema: &Value) {
    assert_eq!(schema["type"], "string", "{schema}");
    let pattern = regex::Regex::new(schema["pattern"].as_str().unwrap()).unwrap();
    for id in [0, 1 << 53, u64::MAX].map(Id::from) {
        let order = json!(Order { id, buyer: id.into(), items: vec![id], seller: id.into() });
        for written in [&order["id"], &order["buyer"], &order["items"][0]] {
            assert!(pattern.is_match(written.as_str().unwrap()), "{written}");
        }
    }
    for text in ["", "-1", "1.5", "7 ", "x7", "100000000000000000000"] {
        assert!(!pattern.is_match(text) && serde_json::from_value::<Id>(json!(text)).is_err(), "{text}");
    }
    let example = &schema["examples"][0];
    assert_eq!(&json!(serde_json::from_value::<Id>(example.clone()).unwrap()), example);
}

#[test]
fn schemars() {
    let fields = &json!(schemars::schema_for!(Order))["properties"];
    for schema in [&fields["id"], &fields["buyer"], &fields["items"]["items"]] {
        assert_describes_an_id(schema);
    }
}

#[test]
fn utoipa() {
    let document = json!(Api::openapi());
    let follow = |schema: &Value| match schema["$ref"].as_str() {
        Some(reference) => document.pointer(&reference[1..]).unwrap().clone(),
        None => schema.clone(),
    };
    let schemas = &document["components"]["schemas"];
    let fields = &schemas["Order"]["properties"];
    let page = &schemas["Page_SnowflakeId"]["properties"]["items"]["items"];
    for schema in [&fields["id"], &fields["buyer"], &fields["items"]["items"], &fields["seller"], page] {
        assert_describes_an_id(&follow(schema));
    }
}
