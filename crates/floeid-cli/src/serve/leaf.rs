//! Leaf's routes, with the replies that its clients expect.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use floeid::{Encoding, Id};
use serde::Deserialize;
use serde_json::{Value, json};

use super::app::App;
use super::refusal::Refusal;
use crate::utc::Utc;

/// What Leaf answers for anything but a number: "an exception occurred while decoding the ID".
const NOT_A_NUMBER: &str = "snowflake Id反解析发生异常!";

pub async fn snowflake_id(State(app): State<Arc<App>>) -> Result<String, Refusal> {
    bare(app.snowflake().await)
}

pub async fn segment_id(
    State(app): State<Arc<App>>,
    tag: Result<Path<String>, PathRejection>,
) -> Result<String, Refusal> {
    bare(async { app.segment_id(&tag?).await }.await)
}

fn bare(id: Result<Id, Refusal>) -> Result<String, Refusal> {
    id.map(|id| id.encode(Encoding::Decimal).into()).map_err(Refusal::for_leaf)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    snowflake_id: String,
}

/// The date is in UTC, where Leaf's is in its JVM's zone.
pub async fn decode(
    State(app): State<Arc<App>>,
    question: Result<Query<Question>, QueryRejection>,
) -> Result<Json<Value>, Refusal> {
    let layout = app.ids.layout();
    let Some(id) = question?.snowflake_id.trim().parse::<Id>().ok().filter(|id| layout.fits(*id)) else {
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
