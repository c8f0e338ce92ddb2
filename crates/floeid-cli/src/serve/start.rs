//! The slow part of the start: checking the segment database, and claiming a node. It has a thread of its own, so that
//! probes are answered meanwhile.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use floeid::store::StoreError;
use floeid::{Clock, Wait};
use floeid_cluster::segment::{ErrorKind, Segments};
use tokio::sync::mpsc;
use tracing::{debug, info, warn};

use super::app::App;
use super::shared_store::SharedStore;
use super::{Args, events, leaf_paths};
use crate::args::build_failure;

/// With `--wait-for-store`, requests wait this long for the first claim. A store that is up needs far less.
const HOLD_REQUESTS: Duration = Duration::from_secs(1);
/// The pause after a failed claim doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// How long a stop waits for a claim that is under way, so as to release its node.
const LAST_CLAIM_WAIT: Duration = Duration::from_secs(1);

/// The thread sends the error that ended the start, if any. The channel closes when the thread ends.
pub struct Start(mpsc::Receiver<anyhow::Error>);

impl Start {
    pub fn begin(app: Arc<App>, args: Args, store: Option<SharedStore>, address: SocketAddr) -> io::Result<Self> {
        let (failed, failure) = mpsc::channel(1);
        let runtime = tokio::runtime::Handle::current();
        let waiting = args.wait_for_store.then(|| tokio::spawn(announce_soon(Arc::clone(&app), address)));
        thread::Builder::new().name("floeid-start".into()).spawn(move || {
            let started = app.segments.as_ref().map_or(Ok(()), check_segments).and_then(|()| claim(&app, &args, store));
            if let Err(error) = started {
                waiting.inspect(|task| task.abort());
                let _ = failed.try_send(error);
            } else if let Some(ids) = app.node.generator() {
                if waiting.is_none() {
                    announce(&app, address);
                }
                runtime.spawn(events::log_changes(ids.clone()));
            }
        })?;
        Ok(Self(failure))
    }

    /// Never ends if the start succeeds.
    pub async fn failure(&mut self) -> anyhow::Error {
        match self.0.recv().await {
            Some(error) => error,
            None => std::future::pending().await,
        }
    }

    /// Gives the thread a moment to end. A node that it wins later comes free when its lease ends, as after a crash.
    pub async fn abandon(mut self) {
        let _ = tokio::time::timeout(LAST_CLAIM_WAIT, self.0.recv()).await;
    }
}

/// Scripts wait for this line. Without `--wait-for-store` it means that IDs can be issued.
fn announce(app: &App, address: SocketAddr) {
    let node = app.node.status().and_then(|status| status.node());
    info!(node, layout = %app.identity.layout, "listening on http://{address}");
}

async fn announce_soon(app: Arc<App>, address: SocketAddr) {
    let _ = tokio::time::timeout(HOLD_REQUESTS, app.node.requests_are_no_longer_held()).await;
    app.node.stop_holding_requests();
    announce(&app, address);
}

/// Ends with a generator in `app`, unless the server is told to stop first.
fn claim(app: &App, args: &Args, store: Option<SharedStore>) -> anyhow::Result<()> {
    let mut pause = FIRST_PAUSE;
    let mut known_kind = None;
    while !app.is_stopping() {
        // In async calls a spin yields to other requests. tokio's timer would oversleep by a tick, halving the rate.
        let builder = args.generator.builder(store.clone())?.clock(Clock::system()).wait(Wait::Spin);
        let error = match builder.build() {
            Ok(generator) => {
                app.node.set_claimed(generator);
                break;
            }
            Err(error) => error,
        };
        // A wrong password or layout won't mend itself, and is better told by an exit than by a pod that never gets ready.
        if !(args.wait_for_store && error.store_error().is_some_and(StoreError::is_transient)) {
            return Err(build_failure(error));
        }
        let kind = error.store_error().map(StoreError::kind);
        if std::mem::replace(&mut known_kind, kind) == kind {
            debug!(%error, "still waiting for the store");
        } else {
            warn!(%error, "waiting for the store; no Snowflake IDs for now");
        }
        app.node.set_failed(error.to_string());
        // Of random length, so that a fleet doesn't fall on a store all at once when it comes back.
        thread::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0));
        pause = LONGEST_PAUSE.min(2 * pause);
    }
    Ok(())
}

/// A wrong URL or password stops the start. A database that is down doesn't, since Snowflake IDs can still be served.
fn check_segments(segments: &Segments) -> anyhow::Result<()> {
    match segments.rows() {
        Ok(rows) if rows.is_empty() => warn!("leaf_alloc has no tags yet; add one with `floeid segment create`"),
        Ok(rows) => {
            if let Some((tag, stem)) = leaf_paths::shadowed_tag(&rows) {
                warn!(
                    "Leaf answers the key {tag:?} from the tag {stem:?}, but this server from its own row, whose IDs \
                     can equal Leaf's. If Leaf's clients use that key, have them ask for {stem:?} instead"
                );
            }
        }
        Err(error) if error.kind() == ErrorKind::Unavailable => warn!(%error, "no segment IDs for now"),
        Err(error) => return Err(error.into()),
    }
    Ok(())
}
