//! `/metrics`, read from the sources at each scrape so that requests pay for one counter only.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use floeid_cluster::segment::Status;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use super::app::App;

type Label = [(&'static str, String); 1];

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn scrape(State(app): State<Arc<App>>) -> Result<impl IntoResponse, StatusCode> {
    let mut registry = Registry::with_prefix("floeid");
    let issued = Family::<Label, Counter>::default();
    issued.get_or_create(&label("kind", "snowflake")).inc_by(app.snowflakes_issued.get());
    issued.get_or_create(&label("kind", "segment")).inc_by(app.segment_ids_issued.get());
    registry.register("ids", "IDs issued", issued);
    add_generator(&mut registry, &app.ids.status());
    let tags: Vec<_> = app.open_tags().iter().map(|tag| (label("tag", tag.name()), tag.status())).collect();
    add_tags(registry.sub_registry_with_prefix("segment"), &tags);

    let mut text = String::new();
    encode(&mut text, &registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text))
}

fn add_generator(registry: &mut Registry, status: &floeid::Status) {
    registry.register("waits", "Ticks whose sequence ran out", ConstCounter::new(status.full_ticks()));
    registry.register("clock_backward_steps", "Times the clock went back", ConstCounter::new(status.backward_steps()));
    registry.register("lost_leases", "Running leases that were lost", ConstCounter::new(status.lost_leases()));
    registry.register("store_losses", "Times the store had lost writes", ConstCounter::new(status.store_losses()));
    for (name, help, value) in [
        ("ready", "1 while a Snowflake ID can be issued", Some(f64::from(status.fault().is_none()))),
        ("node", "The node in the IDs", status.node().map(|node| node as f64)),
        ("lease_left_seconds", "Time until the lease ends", status.lease_left().map(|left| left.as_secs_f64())),
        ("epoch_left_days", "Time until the layout runs out", Some(status.epoch_left().as_secs_f64() / 86_400.0)),
    ] {
        if let Some(value) = value {
            registry.register(name, help, ConstGauge::new(value));
        }
    }
}

fn add_tags(registry: &mut Registry, tags: &[(Label, Status)]) {
    for (name, help, read) in [
        ("fetches", "Segments fetched", Status::fetches as fn(&Status) -> u64),
        ("failed_fetches", "Tries at a segment that failed", Status::failed_fetches),
        ("waits", "Requests that waited for the database", Status::waits),
    ] {
        let family = Family::<Label, Counter>::default();
        for (tag, status) in tags {
            family.get_or_create(tag).inc_by(read(status));
        }
        registry.register(name, help, family);
    }
    let buffered = Family::<Label, Gauge>::default();
    for (tag, status) in tags {
        buffered.get_or_create(tag).set(status.buffered().iter().map(|ids| (ids.end - ids.start) as i64).sum());
    }
    registry.register("buffered_ids", "IDs that can be served without the database", buffered);
}

/// prometheus-client writes a label's value as it is given.
fn label(name: &'static str, value: &str) -> Label {
    [(name, value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))]
}
