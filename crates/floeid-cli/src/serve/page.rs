//! The status page, which also stands in for Leaf's `/cache` and `/db`.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{Html, IntoResponse};
use floeid_cluster::segment::{Row, Segments, Tag};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::app::App;
use crate::utc::Utc;

/// The page is needed most when the database is down.
const ROWS_TIMEOUT: Duration = Duration::from_secs(1);

pub async fn show(State(app): State<Arc<App>>) -> impl IntoResponse {
    let segments = match &app.segments {
        Some(segments) => segment_sections(segments).await,
        None => html! { h2 { "Segments" } p { "Off. Turn them on with " code { "--segments URL" } "." } },
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "floeid" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { "floeid " (env!("CARGO_PKG_VERSION")) } (generator(&app)) (segments) }
        }
    };
    ([(CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'")], Html(page.into_string()))
}

fn generator(app: &App) -> Markup {
    let (status, layout) = (app.ids.status(), app.ids.layout());
    let lease = status.lease_left().map(|left| format!("{:.1} s left", left.as_secs_f64()));
    let days_left = status.epoch_left().as_secs() / 86_400;
    html! {
        h2 { "Snowflake IDs" }
        table {
            tr { th { "State" } (state(status.fault())) }
            tr { th { "Node" } td { @if let Some(node) = status.node() { (node) } @else { "none" } } }
            tr { th { "Lease" } td { (lease.as_deref().unwrap_or("none: the node is fixed")) } }
            @if let Some(error) = status.last_store_error() { tr { th { "Store" } td.fault { (error) } } }
            @for (fault, count) in [("Lost leases", status.lost_leases()), ("Store losses", status.store_losses())] {
                @if count > 0 { tr { th { (fault) } td.fault { (count) } } }
            }
            tr { th { "Layout" } td { (layout) } }
            tr { th { "Epoch" } td { (Utc(layout.epoch_millis())) } }
            tr { th { "Last day" } td { (Utc(layout.last_millis()).day()) ", in " (days_left) " days" } }
            tr { th { "Issued" } td { (app.snowflakes_issued.get()) } }
        }
    }
}

async fn segment_sections(segments: &Segments) -> Markup {
    let table = tokio::time::timeout(ROWS_TIMEOUT, segments.rows_async()).await;
    html! {
        h2 #cache { "Segment buffers" }
        (buffers(&segments.open_tags()))
        h2 #db { "Table leaf_alloc" }
        @match table {
            Ok(Ok(table)) => (rows(&table)),
            Ok(Err(error)) => p.fault { (error) },
            Err(_) => p.fault { "The database didn't answer within a second." },
        }
    }
}

fn buffers(tags: &[Tag]) -> Markup {
    if tags.is_empty() {
        return html! { p { "No tag has been asked for yet." } };
    }
    html! {
        section { table {
            tr {
                th { "Tag" }
                @for heading in ["Current", "Next", "Step", "Fetches", "Waits"] { th.number { (heading) } }
                th { "State" }
            }
            @for tag in tags {
                @let status = tag.status();
                @let (current, next) = status.buffered().split_at(status.buffered().len().min(1));
                tr {
                    td { (tag.name()) }
                    @for segments in [current, next] {
                        td.number {
                            @for ids in segments { div { (ids.start) " to " (ids.end - 1) } }
                            @if segments.is_empty() { "empty" }
                        }
                    }
                    @for count in [status.step(), status.fetches(), status.waits()] { td.number { (count) } }
                    (state(status.last_error()))
                }
            }
        } }
    }
}

fn rows(rows: &[Row]) -> Markup {
    if rows.is_empty() {
        return html! { p { "No tags. Add one with " code { "floeid segment create" } "." } };
    }
    html! {
        section { table {
            tr {
                th { "Tag" }
                @for heading in ["max_id", "step", "Updated"] { th.number { (heading) } }
                th { "Description" }
            }
            @for row in rows {
                tr {
                    td { (row.tag()) }
                    td.number { (row.max_id()) }
                    td.number { (row.step()) }
                    td.number { @if let Some(millis) = row.updated_millis() { (Utc(millis)) } }
                    td { (row.description().unwrap_or_default()) }
                }
            }
        } }
    }
}

fn state(fault: Option<impl Display>) -> Markup {
    html! { @if let Some(fault) = fault { td.fault { (fault.to_string()) } } @else { td.ok { "ready" } } }
}
