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
use super::id_request::IdRequest;
use super::refusal::Refusal;
use super::{api, leaf, leaf_paths};

/// A route that issues IDs. Its tag is as it stands in the path, still percent-encoded.
pub enum IdRoute<'a> {
    Snowflakes,
    SegmentIds { tag: &'a str },
    LeafSnowflake,
    LeafSegmentId { tag: &'a str },
}

impl<'a> IdRoute<'a> {
    /// The route with this path, in its usual spelling. Unlike `loosely_at`, this doesn't allocate.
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

    /// Leaf's two routes in the other spellings that Leaf accepts, such as with doubled slashes.
    pub fn loosely_at(path: &'a str) -> Option<Self> {
        match leaf_paths::parts(path).collect::<Vec<_>>()[..] {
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
        // Not awaited yet: Leaf's routes take no parameters, and never read the body.
        let wanted = IdRequest::read(request, body, &app.identity.service, client_timeout);
        match self {
            Self::LeafSnowflake => leaf::bare(app.snowflake().await),
            Self::LeafSegmentId { tag } => {
                leaf::bare(app.leaf_segment_id(&decoded(tag).map_err(Refusal::for_leaf)?).await)
            }
            _ if !matches!(request.method, Method::GET | Method::HEAD | Method::POST) => Ok(api::wrong_method()),
            Self::Snowflakes => api::snowflakes(app, wanted.await?, client).await,
            Self::SegmentIds { tag } => api::segment_ids(app, &decoded(tag)?, wanted.await?).await,
        }
    }
}

fn decoded(tag: &str) -> Result<Cow<'_, str>, Refusal> {
    percent_decode_str(tag).decode_utf8().map_err(|_| Refusal::bad_request("a tag is percent-encoded UTF-8"))
}
