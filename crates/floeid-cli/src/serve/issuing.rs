//! The four routes that issue IDs. They skip axum's router and extractors, which cost more than the ID does.

use std::borrow::Cow;
use std::time::Duration;

use axum::http::Method;
use axum::http::request::Parts;
use axum::response::Response;
use hyper::body::Incoming;
use percent_encoding::percent_decode_str;

use super::app::App;
use super::client::Client;
use super::order::Order;
use super::refusal::Refusal;
use super::{api, leaf, leaf_paths};

/// Tags are still percent-encoded.
pub enum IdRoute<'a> {
    Snowflakes,
    SegmentIds { tag: &'a str },
    LeafSnowflake,
    LeafSegmentId { tag: &'a str },
}

impl<'a> IdRoute<'a> {
    pub fn at(path: &'a str) -> Option<Self> {
        match path.strip_suffix('/').unwrap_or(path).rsplit_once('/')? {
            (_, "") => None,
            ("/v1", "ids") => Some(Self::Snowflakes),
            ("/v1/segments", tag) => Some(Self::SegmentIds { tag }),
            ("/api/snowflake/get", _) => Some(Self::LeafSnowflake),
            ("/api/segment/get", tag) => Some(Self::LeafSegmentId { tag }),
            _ => None,
        }
    }

    /// Leaf's two routes, in any spelling that Leaf takes.
    pub fn loosely_at(path: &'a str) -> Option<Self> {
        match leaf_paths::segments(path).collect::<Vec<_>>()[..] {
            ["api", "snowflake", "get", _] => Some(Self::LeafSnowflake),
            ["api", "segment", "get", tag] => Some(Self::LeafSegmentId { tag }),
            _ => None,
        }
    }

    pub async fn answer(
        self,
        app: &App,
        request: &Parts,
        body: Incoming,
        client: &Client,
        client_timeout: Duration,
    ) -> Result<Response, Refusal> {
        let order = Order::read(request, body, &app.identity.service, client_timeout);
        match self {
            Self::LeafSnowflake => leaf::bare(app.snowflake().await),
            Self::LeafSegmentId { tag } => {
                leaf::bare(app.leaf_segment_id(&decoded(tag).map_err(Refusal::for_leaf)?).await)
            }
            _ if !matches!(request.method, Method::GET | Method::HEAD | Method::POST) => Ok(api::wrong_method()),
            Self::Snowflakes => api::snowflakes(app, order.await?, client).await,
            Self::SegmentIds { tag } => api::segment_ids(app, &decoded(tag)?, order.await?).await,
        }
    }
}

fn decoded(tag: &str) -> Result<Cow<'_, str>, Refusal> {
    percent_decode_str(tag).decode_utf8().map_err(|_| Refusal::bad_request("a tag is percent-encoded UTF-8"))
}
