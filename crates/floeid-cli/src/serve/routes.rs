//! Which handler answers which path, and what holds for every reply.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::http::header::CACHE_CONTROL;
use axum::http::{HeaderValue, Request};
use axum::response::{IntoResponse, Response};
use axum::routing::future::RouteFuture;
use axum::routing::{any, get};
use futures_util::future::{Either, MapOk, Ready, TryFutureExt, ok};
use hyper::body::Incoming;
use tower_service::Service;

use super::app::App;
use super::refusal::Refusal;
use super::token::Token;
use super::{api, health, leaf, metrics, page};

/// Probes can't always carry a token.
const OPEN_PATHS: [&str; 2] = ["/healthz", "/readyz"];

/// Stands before the router itself, not in a layer: each layer costs every request several allocations.
#[derive(Clone)]
pub struct Routes {
    router: Router,
    token: Option<Arc<Token>>,
}

impl Routes {
    pub fn new(app: Arc<App>, token: Option<Token>) -> Self {
        let mut router = Router::new()
            .route("/v1/ids", get(api::ids).post(api::ids))
            .route("/v1/segments/{tag}", get(api::segment_ids).post(api::segment_ids))
            .route("/v1/decode/{id}", get(api::decode))
            .route("/healthz", get(health::alive))
            .route("/readyz", get(health::ready))
            .route("/metrics", get(metrics::scrape))
            .route("/", get(page::show));
        for (path, handler) in [
            ("/api/segment/get/{tag}", any(leaf::segment_id)),
            ("/api/snowflake/get/{key}", any(leaf::snowflake_id)),
            ("/decodeSnowflakeId", any(leaf::decode)),
            ("/cache", any(page::show)),
            ("/db", any(page::show)),
        ] {
            // Leaf's web framework ignores a final slash.
            router = router.route(&format!("{path}/"), handler.clone()).route(path, handler);
        }
        let router = router.fallback(async || Refusal::no_route());
        let router = router.method_not_allowed_fallback(async || Refusal::wrong_method());
        Self { router: router.with_state(app), token: token.map(Arc::new) }
    }
}

type Answer = Either<RouteFuture<Infallible>, Ready<Result<Response, Infallible>>>;

impl hyper::service::Service<Request<Incoming>> for Routes {
    type Response = Response;
    type Error = Infallible;
    type Future = MapOk<Answer, fn(Response) -> Response>;

    fn call(&self, request: Request<Incoming>) -> Self::Future {
        let admits = |token: &Arc<Token>| token.is_in(request.headers()) || OPEN_PATHS.contains(&request.uri().path());
        let answer = if self.token.as_ref().is_none_or(admits) {
            Either::Left(self.router.clone().call(request))
        } else {
            Either::Right(ok(Refusal::unauthorized().into_response()))
        };
        answer.map_ok(uncacheable)
    }
}

/// An ID that a cache replays is a duplicate.
fn uncacheable(mut response: Response) -> Response {
    response.headers_mut().insert(CACHE_CONTROL, const { HeaderValue::from_static("no-store") });
    response
}
