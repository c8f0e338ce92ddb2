//! The probes. They use no ID, and need no token, so they say nothing about the stores.

use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use serde::Deserialize;

use super::app::App;
use super::refusal::Refusal;

#[derive(Deserialize)]
pub struct Scope {
    tag: Option<String>,
}

pub async fn alive() -> &'static str {
    "ok\n"
}

/// A tag counts only if it is named: otherwise one empty buffer would take all the others out of service.
pub async fn ready(
    State(app): State<Arc<App>>,
    scope: Result<Query<Scope>, QueryRejection>,
) -> Result<&'static str, Refusal> {
    if app.is_stopping() {
        return Err(Refusal::stopping());
    }
    if let Some(fault) = app.node.status().ok_or_else(Refusal::no_node)?.fault() {
        return Err(fault.into());
    }
    if let Some(name) = &scope?.tag {
        let no_id = || Refusal::not_ready("the tag has no ID to give; the status page says why");
        let tag = app.tag(name).await.map_err(|_| no_id())?;
        tag.ready_async().await.map_err(|_| no_id())?;
    }
    Ok("ok\n")
}
