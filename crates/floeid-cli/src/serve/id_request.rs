//! Reads the parameters of a request for IDs, from its query and from the body of a POST.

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

/// The most IDs in one reply, which is then about 220 kB long.
const MAX_COUNT: usize = 10_000;
/// A longer body is taken to be meant for something other than these parameters, and is ignored.
const MAX_BODY_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub struct IdRequest {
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

impl IdRequest {
    /// If the query and the body both give a count or an encoding, the query wins. `own` is this server's service.
    pub async fn read(request: &Parts, body: Incoming, own: &Service, timeout: Duration) -> Result<Self, Refusal> {
        let mut wanted = Self { count: 1, encoding: Encoding::Decimal };
        if request.method == Method::POST && !body.is_end_stream() {
            // Boxed to keep this function's future small, as every connection has room for one.
            wanted.amend(Box::pin(parameters_in(body, timeout)).await?, own)?;
        }
        if request.uri.query().is_some() {
            wanted.amend(Query::try_from_uri(&request.uri)?.0, own)?;
        }
        Ok(wanted)
    }

    fn amend(&mut self, parameters: Parameters, own: &Service) -> Result<(), Refusal> {
        // This server's IDs could equal those of the service that the client asked for, so they must not pass for them.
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

async fn parameters_in(body: Incoming, timeout: Duration) -> Result<Parameters, Refusal> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Ok(Parameters::default());
    }
    match tokio::time::timeout(timeout, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(whole)) => parse_body(&String::from_utf8_lossy(&whole.to_bytes())),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Ok(Parameters::default()),
        Ok(Err(_)) | Err(_) => Err(Refusal::bad_request("the request's body didn't arrive whole and in time")),
    }
}

/// Tells JSON from a form by the text, not by `Content-Type`: `curl -d '{"count":5}'` labels its JSON as a form.
fn parse_body(text: &str) -> Result<Parameters, Refusal> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let is_a_part = |name| text.contains(&format!("name=\"{name}\""));
    // Windows' cmd.exe passes the single quotes on to curl. Such a body must fail as JSON, not pass as an empty form.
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
