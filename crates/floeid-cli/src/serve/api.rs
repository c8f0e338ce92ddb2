//! The JSON routes under `/v1`.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::HeaderValue;
use axum::http::header::{ALLOW, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use floeid::Id;
use serde::Deserialize;

use super::app::App;
use super::client::Client;
use super::order::{self, Order};
use super::refusal::Refusal;
use crate::decoded_id::DecodedId;

pub async fn snowflakes(app: &App, order: Order, client: &Client) -> Result<Response, Refusal> {
    Ok(match order.count {
        1 => list(order, [app.snowflake().await?]),
        count => list(order, app.snowflakes(count, client).await?),
    })
}

pub async fn segment_ids(app: &App, tag: &str, order: Order) -> Result<Response, Refusal> {
    Ok(match order.count {
        1 => list(order, [app.segment_id(tag).await?]),
        count => list(order, app.segment_ids(tag, count).await?),
    })
}

pub fn wrong_method() -> Response {
    ([(ALLOW, "GET,HEAD,POST")], Refusal::wrong_method()).into_response()
}

#[derive(Deserialize)]
pub struct Spelling {
    encoding: Option<String>,
}

pub async fn decode(
    State(app): State<Arc<App>>,
    text: Result<Path<String>, PathRejection>,
    spelling: Result<Query<Spelling>, QueryRejection>,
) -> Result<Json<DecodedId>, Refusal> {
    let encoding = order::encoding(spelling?.encoding.as_deref())?;
    let id = Id::parse(text?.trim(), encoding).map_err(Refusal::bad_request)?;
    let layout = app.identity.layout;
    if !layout.fits(id) {
        return Err(Refusal::bad_request(format_args!("the ID is wider than this server's layout, {layout}")));
    }
    Ok(Json(DecodedId::new(&layout, id)))
}

/// `{"ids":["1","2"]}`, for one ID or more. No encoding needs escaping, so a serialiser's scan of each is saved.
fn list(order: Order, ids: impl IntoIterator<Item = Id>) -> Response {
    let mut json = String::with_capacity(16 + order.count * r#""9223372036854775807","#.len());
    json.push_str(r#"{"ids":["#);
    for id in ids {
        json.push('"');
        json.push_str(&id.encode(order.encoding));
        json.push_str("\",");
    }
    json.pop();
    json.push_str("]}");
    let mut response = Response::new(json.into());
    response.headers_mut().insert(CONTENT_TYPE, const { HeaderValue::from_static("application/json") });
    response
}
