//! The JSON routes under `/v1`.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Query, State};
use axum::http::header::{ALLOW, CONTENT_TYPE};
use axum::http::{HeaderValue, Uri};
use axum::response::{IntoResponse, Response};
use floeid::{Encoding, Id};
use serde::Deserialize;

use super::app::App;
use super::client::Client;
use super::refusal::Refusal;
use crate::decoded_id::DecodedId;

/// Keeps a reply near 220 kB, however many connections ask at once.
const MAX_COUNT: usize = 10_000;

pub async fn snowflakes(app: &App, uri: &Uri, client: &Client) -> Result<Response, Refusal> {
    Ok(match count(uri)? {
        1 => list(1, [app.snowflake().await?]),
        count => list(count, app.snowflakes(count, client).await?),
    })
}

pub async fn segment_ids(app: &App, tag: &str, uri: &Uri) -> Result<Response, Refusal> {
    Ok(match count(uri)? {
        1 => list(1, [app.segment_id(tag).await?]),
        count => list(count, app.segment_ids(tag, count).await?),
    })
}

pub fn wrong_method() -> Response {
    ([(ALLOW, "GET,HEAD,POST")], Refusal::wrong_method()).into_response()
}

pub async fn decode(
    State(app): State<Arc<App>>,
    text: Result<Path<String>, PathRejection>,
) -> Result<Json<DecodedId>, Refusal> {
    let (id, layout) = (text?.trim().parse().map_err(Refusal::bad_request)?, app.ids.layout());
    if !layout.fits(id) {
        return Err(Refusal::bad_request(format_args!("the ID is wider than this server's layout, {layout}")));
    }
    Ok(Json(DecodedId::new(&layout, id)))
}

fn count(uri: &Uri) -> Result<usize, Refusal> {
    #[derive(Deserialize)]
    struct Parameters {
        count: Option<String>,
    }
    if uri.query().is_none() {
        return Ok(1);
    }
    let Query(Parameters { count }) = Query::try_from_uri(uri)?;
    let count = count.map_or(Some(1), |text| text.trim().parse().ok());
    let refuse = || Refusal::bad_request(format_args!("count must be a whole number from 1 to {MAX_COUNT}"));
    count.filter(|count| (1..=MAX_COUNT).contains(count)).ok_or_else(refuse)
}

/// `{"ids":["1","2"]}`, for one ID or more. Digits need no escaping, so a serialiser's scan of each is saved.
fn list(count: usize, ids: impl IntoIterator<Item = Id>) -> Response {
    let mut json = String::with_capacity(16 + count * r#""9223372036854775807","#.len());
    json.push_str(r#"{"ids":["#);
    for id in ids {
        json.push('"');
        json.push_str(&id.encode(Encoding::Decimal));
        json.push_str("\",");
    }
    json.pop();
    json.push_str("]}");
    let mut response = Response::new(json.into());
    response.headers_mut().insert(CONTENT_TYPE, const { HeaderValue::from_static("application/json") });
    response
}
