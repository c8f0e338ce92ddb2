//! `floeid serve`: start-up and shutdown.

mod allocator;
mod api;
mod app;
mod args;
mod client;
mod connections;
mod events;
mod fleet_view;
mod health;
mod identity;
mod issuing;
mod leaf;
mod leaf_paths;
mod metrics;
mod node;
mod openapi;
mod order;
mod page;
mod refusal;
mod routes;
mod rows_view;
mod shared_store;
mod signals;
mod start;
mod token;
mod turns;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::ArgMatches;
use tokio::net::TcpListener;
use tracing::{info, warn};

use crate::failure;
use app::App;
pub use args::Args;
use connections::{Door, STATUS_CONNECTIONS};
use fleet_view::FleetView;
use identity::Identity;
use routes::Routes;
use shared_store::SharedStore;
use signals::Signals;
use start::Start;
use token::Token;

/// Longer than a request can wait for a segment.
const LAST_REQUESTS_LIMIT: Duration = Duration::from_secs(10);

pub fn run(args: Args, matches: &ArgMatches) -> anyhow::Result<()> {
    allocator::return_free_pages_at_once();
    let token = args.token.as_deref().map(Token::new).transpose()?;
    if args.wait_for_store && args.generator.has_fixed_node() {
        let cure = "leave out --wait-for-store (FLOEID_WAIT_FOR_STORE), or give --store in place of the node";
        return Err(failure::usage(format_args!("a fixed node has no store to wait for: {cure}")));
    }
    let runtime = tokio::runtime::Runtime::new().context("can't start the server's threads")?;
    let _inside = runtime.enter();
    let signals = Signals::new().context("can't listen for signals")?;
    // Before the claim, so that a port in use costs no node.
    let listener = connections::listen(args.listen, "--listen")?;
    let status_listener = args.status_listen.map(|at| connections::listen(at, "--status-listen")).transpose()?;
    let address = listener.local_addr()?;

    if args.generator.uses_default_store() {
        warn!(
            "the default store makes IDs unique on this one host only; give several hosts one --store, or each its own --node"
        );
    }
    if token.is_none() && is_exposed(address) {
        warn!("listening beyond loopback with no token: whoever reaches {address} can take IDs; set FLOEID_TOKEN");
    }
    let identity = Identity::new(&args.generator, matches)?;
    let segments = args.segments.as_deref().map(crate::segment::open).transpose()?;
    let store = args.generator.open_store()?.map(SharedStore::new);
    let app = Arc::new(App::new(identity, segments, store.as_ref().map(FleetView::new)));

    // From here on probes are answered, however long the database and the store take.
    let main_door = open_doors(&app, &args, token, listener, status_listener)?;
    info!("starting on http://{address} ...");
    let drain_delay = args.drain_delay;
    let start = Start::begin(Arc::clone(&app), args, store, address).context("can't start the server's threads")?;
    runtime.block_on(serve_until_stopped(&app, main_door, start, signals, drain_delay))?;

    if let Some(ids) = app.node.generator() {
        ids.close().context("can't release the node, so it stays taken until its lease ends")?;
    }
    info!("stopped");
    Ok(())
}

/// Returns the door that issues IDs. The other stays open for as long as the process lives.
fn open_doors(
    app: &Arc<App>,
    args: &Args,
    token: Option<Token>,
    listener: TcpListener,
    status_listener: Option<TcpListener>,
) -> anyhow::Result<Door> {
    let limit = connections::limit(if status_listener.is_some() { STATUS_CONNECTIONS } else { 0 });
    if let Some(listener) = status_listener {
        info!("status and metrics on http://{} with no token", listener.local_addr()?);
        let routes = Routes::status_only(Arc::clone(app), args.client_timeout);
        Door::open(listener, routes, STATUS_CONNECTIONS, args.client_timeout).leave_open();
    }
    let routes = Routes::all(Arc::clone(app), token, args.client_timeout);
    Ok(Door::open(listener, routes, limit, args.client_timeout))
}

/// Each signal ends one wait: first the serving, then the drain delay, then the wait for the last requests.
async fn serve_until_stopped(
    app: &App,
    door: Door,
    mut start: Start,
    mut signals: Signals,
    drain_delay: Duration,
) -> anyhow::Result<()> {
    let outcome = tokio::select! {
        error = start.failure() => Err(error),
        () = signals.next() => Ok(()),
    };
    app.begin_stopping();
    if outcome.is_ok() && !drain_delay.is_zero() {
        info!("draining: not ready, and serving for {drain_delay:?} more");
        tokio::select! {
            () = tokio::time::sleep(drain_delay) => {}
            () = signals.next() => warn!("another signal: ending the drain delay"),
        }
    }
    app.node.stop_holding_requests();
    let open = door.close().await;
    if outcome.is_ok() {
        info!(connections = open.count(), "stopping");
    }
    tokio::select! {
        () = open.shutdown() => {}
        () = tokio::time::sleep(LAST_REQUESTS_LIMIT) => {
            warn!("closing the connections still open after {LAST_REQUESTS_LIMIT:?}");
        }
        () = signals.next() => warn!("another signal: closing the connections still open"),
    }
    start.abandon().await;
    outcome
}

fn is_exposed(address: SocketAddr) -> bool {
    !address.ip().to_canonical().is_loopback()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_loopback_is_private() {
        let exposed = |text: &str| super::is_exposed(text.parse().unwrap());
        assert_eq!(["0.0.0.0:80", "[::]:80", "192.0.2.1:80"].map(exposed), [true; 3]);
        assert_eq!(["127.0.0.2:80", "[::1]:80", "[::ffff:127.0.0.1]:80"].map(exposed), [false; 3]);
    }
}
