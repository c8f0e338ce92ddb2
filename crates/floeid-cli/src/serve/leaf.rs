//! Leaf's routes, with the replies that its clients expect.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use floeid::{Encoding, Id};
use serde::Deserialize;
use serde_json::{Value, json};

use super::app::App;
use super::refusal::Refusal;
use crate::utc::Utc;

/// What Leaf answers for anything but a number: "an exception occurred while decoding the ID".
const NOT_A_NUMBER: &str = "snowflake Id反解析发生异常!";

/// The reply of Leaf's two routes that issue an ID: the bare decimal number.
pub fn bare(id: Result<Id, Refusal>) -> Result<Response, Refusal> {
    id.map(|id| String::from(id.encode(Encoding::Decimal)).into_response()).map_err(Refusal::for_leaf)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecodeQuery {
    snowflake_id: String,
}

/// `/decodeSnowflakeId`. The date is in UTC, whereas Leaf gives it in its JVM's time zone.
pub async fn decode(
    State(app): State<Arc<App>>,
    query: Result<Query<DecodeQuery>, QueryRejection>,
) -> Result<Json<Value>, Refusal> {
    let layout = app.identity.layout;
    let Some(id) = query?.snowflake_id.trim().parse::<Id>().ok().filter(|id| layout.fits(*id)) else {
        return Ok(Json(json!({ "errorMsg": NOT_A_NUMBER })));
    };
    let fields = layout.decode(id);
    let date = Utc(fields.unix_millis()).to_string().replace('T', " ").replace('Z', "");
    Ok(Json(json!({
        "timestamp": format!("{}({date})", fields.unix_millis()),
        "workerId": fields.node().to_string(),
        "sequenceId": fields.sequence().to_string(),
    })))
}
