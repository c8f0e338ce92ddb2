//! What a request for IDs asks for, in its query or in the body of a POST.

use std::time::Duration;

use axum::extract::Query;
use axum::http::Method;
use axum::http::request::Parts;
use floeid::Encoding;
use floeid::store::Service;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use serde::Deserialize;
use serde_json::Value;

use super::refusal::Refusal;

/// Keeps a reply near 220 kB, however many connections ask at once.
const MAX_COUNT: usize = 10_000;
/// A longer body is meant for something else, and is ignored.
const MAX_BODY_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub struct Order {
    pub count: usize,
    pub encoding: Encoding,
}

/// Other parameters, such as a cache buster, are ignored.
#[derive(Default, Deserialize)]
struct Parameters {
    /// Text in a query or a form, and usually a number in JSON.
    count: Option<Value>,
    encoding: Option<String>,
    service: Option<String>,
}

impl Order {
    /// Where the query and the body both give a count or an encoding, the query's holds.
    pub async fn read(request: &Parts, body: Incoming, own: &Service, patience: Duration) -> Result<Self, Refusal> {
        let mut order = Self { count: 1, encoding: Encoding::Decimal };
        if request.method == Method::POST && !body.is_end_stream() {
            // Boxed, because every connection keeps room for this function's future.
            order.amend(Box::pin(parameters_in(body, patience)).await?, own)?;
        }
        if request.uri.query().is_some() {
            order.amend(Query::try_from_uri(&request.uri)?.0, own)?;
        }
        Ok(order)
    }

    fn amend(&mut self, parameters: Parameters, own: &Service) -> Result<(), Refusal> {
        // Its IDs could equal the other service's, which the client would take for unique.
        if parameters.service.is_some_and(|name| name.parse().as_ref() != Ok(own)) {
            let cure = "ask a server that was started with that --service, or leave `service` out";
            return Err(Refusal::bad_request(format_args!("this server issues IDs of service {own} only: {cure}")));
        }
        if let Some(value) = &parameters.count {
            self.count = count(value)?;
        }
        if parameters.encoding.is_some() {
            self.encoding = encoding(parameters.encoding.as_deref())?;
        }
        Ok(())
    }
}

pub fn encoding(name: Option<&str>) -> Result<Encoding, Refusal> {
    name.map_or(Ok(Encoding::Decimal), str::parse).map_err(Refusal::bad_request)
}

fn count(value: &Value) -> Result<usize, Refusal> {
    let count = match value {
        Value::String(text) => text.trim().parse().ok(),
        // Some languages write every number as 5.0.
        other => other.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as usize),
    };
    let refuse = || Refusal::bad_request(format_args!("count must be a whole number from 1 to {MAX_COUNT}"));
    count.filter(|count| (1..=MAX_COUNT).contains(count)).ok_or_else(refuse)
}

async fn parameters_in(body: Incoming, patience: Duration) -> Result<Parameters, Refusal> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Ok(Parameters::default());
    }
    match tokio::time::timeout(patience, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(whole)) => parse_body(&String::from_utf8_lossy(&whole.to_bytes())),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Ok(Parameters::default()),
        Ok(Err(_)) | Err(_) => Err(Refusal::bad_request("the request's body didn't arrive whole and in time")),
    }
}

/// The text decides between JSON and a form, because `curl -d '{"count":5}'` calls its JSON a form.
fn parse_body(text: &str) -> Result<Parameters, Refusal> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let is_a_part = |name| text.contains(&format!("name=\"{name}\""));
    let parsed = if text.trim_start_matches('\'').starts_with('{') {
        serde_json::from_str(text).map_err(|error| error.to_string())
    } else if text.starts_with("--") && ["count", "encoding", "service"].into_iter().any(is_a_part) {
        Err("it is a multipart form".to_owned())
    } else {
        serde_urlencoded::from_str(text).map_err(|error| error.to_string())
    };
    let cure = r#"send JSON such as {"count":5}, or put ?count=5 in the URL"#;
    parsed.map_err(|fault| Refusal::bad_request(format_args!("the body can't be read: {fault}; {cure}")))
}
