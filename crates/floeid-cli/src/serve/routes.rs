//! Which handler answers which path, and what holds for every reply.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::http::header::CACHE_CONTROL;
use axum::http::{HeaderValue, Request, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use hyper::body::Incoming;
use tower_service::Service;

use super::app::App;
use super::client::Client;
use super::issuing::IdRoute;
use super::refusal::Refusal;
use super::token::Token;
use super::{api, health, leaf, leaf_paths, metrics, page};

/// Probes can't always carry a token.
const OPEN_PATHS: [&str; 2] = ["/healthz", "/readyz"];
const LEAF_PAGES: [&str; 3] = ["decodeSnowflakeId", "cache", "db"];

pub struct Routes {
    app: Arc<App>,
    token: Option<Token>,
    /// Everything but the [`IdRoute`]s.
    router: Router,
}

impl Routes {
    pub fn new(app: Arc<App>, token: Option<Token>) -> Self {
        let mut router = Router::new()
            .route("/v1/decode/{id}", get(api::decode))
            .route("/healthz", get(health::alive))
            .route("/readyz", get(health::ready))
            .route("/metrics", get(metrics::scrape))
            .route("/", get(page::show));
        for (name, handler) in LEAF_PAGES.into_iter().zip([any(leaf::decode), any(page::show), any(page::show)]) {
            router = router.route(&format!("/{name}"), handler);
        }
        let router = router.fallback(async || Refusal::no_route());
        let router = router.method_not_allowed_fallback(async || Refusal::wrong_method());
        Self { router: router.with_state(Arc::clone(&app)), app, token }
    }

    pub async fn answer(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        client: Client,
    ) -> Result<Response, Infallible> {
        let path = request.uri().path();
        let admits = |token: &Token| token.is_in(request.headers()) || OPEN_PATHS.contains(&path);
        let mut response = if !self.token.as_ref().is_none_or(admits) {
            Refusal::unauthorized().into_response()
        } else if let Some(route) = IdRoute::at(path).or_else(|| IdRoute::loosely_at(path)) {
            route.answer(&self.app, request.method(), request.uri(), &client).await.into_response()
        } else {
            if let Some(uri) = plain_leaf_page(request.uri()) {
                *request.uri_mut() = uri;
            }
            // Boxed, because every connection keeps room for this function's future.
            Box::pin(self.router.clone().call(request)).await?
        };
        // An ID that a cache replays is a duplicate.
        response.headers_mut().insert(CACHE_CONTROL, const { HeaderValue::from_static("no-store") });
        Ok(response)
    }
}

/// The plain spelling of a request for one of [`LEAF_PAGES`].
fn plain_leaf_page(uri: &Uri) -> Option<Uri> {
    let mut segments = leaf_paths::segments(uri.path());
    let name = segments.next().filter(|name| LEAF_PAGES.contains(name) && segments.next().is_none())?;
    format!("/{name}?{}", uri.query().unwrap_or_default()).parse().ok()
}
