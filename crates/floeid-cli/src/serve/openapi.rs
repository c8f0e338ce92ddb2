//! `/openapi.json`. `scripts/check-service` checks that a running server behaves as this document says.

use axum::Json;
use floeid::Encoding;
use floeid::store::Service;
use serde_json::{Value, json};

/// The routes' description, with what differs from server to server filled in.
pub fn describe(service: &Service, needs_token: bool) -> Json<Value> {
    let mut document: Value = serde_json::from_str(include_str!("openapi.json")).unwrap_or_default();
    document["info"]["version"] = json!(env!("CARGO_PKG_VERSION"));
    let schemas = &mut document["components"]["schemas"];
    schemas["Encoding"]["enum"] = Encoding::ALL.iter().map(|encoding| encoding.name()).collect();
    schemas["Service"]["enum"] = json!([service.as_str()]);
    if needs_token {
        document["security"] = json!([{ "token": [] }]);
    }
    Json(document)
}
