//! `floeid serve`: start-up and shutdown.

mod allocator;
mod api;
mod app;
mod args;
mod client;
mod connections;
mod events;
mod health;
mod issuing;
mod leaf;
mod leaf_paths;
mod metrics;
mod page;
mod refusal;
mod routes;
mod signals;
mod token;
mod turns;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use floeid::{Clock, Wait};
use floeid_cluster::segment::{ErrorKind, Segments};
use tracing::{info, warn};

use app::App;
pub use args::Args;
use routes::Routes;
use signals::Signals;
use token::Token;

pub fn run(args: &Args) -> anyhow::Result<()> {
    allocator::return_free_pages_at_once();
    let token = args.token.as_deref().map(Token::new).transpose()?;
    let runtime = tokio::runtime::Runtime::new().context("can't start the server's threads")?;
    let _inside = runtime.enter();
    // Before the claim, so that a port in use costs no node.
    let listener = connections::listen(args.listen)?;
    let address = listener.local_addr()?;

    if args.generator.uses_default_store() {
        warn!(
            "the default store makes IDs unique on this one host only; give several hosts one --store, or each its own --node"
        );
    }
    if token.is_none() && is_exposed(address) {
        warn!("listening beyond loopback with no token: whoever reaches {address} can take IDs; set FLOEID_TOKEN");
    }
    let segments = args.segments.as_deref().map(open_segments).transpose()?;
    // In async calls a spin yields to other requests. tokio's timer would oversleep by a tick, halving the rate.
    let app = Arc::new(App::new(args.generator.build(Clock::system(), Wait::Spin)?, segments));

    let signals = Signals::new().context("can't listen for signals")?;
    info!(node = app.ids.status().node(), layout = %app.ids.layout(), "listening on http://{address}");
    runtime.spawn(events::log_changes(app.ids.clone()));
    let server =
        connections::serve(listener, Arc::new(Routes::new(Arc::clone(&app), token)), args.client_timeout, signals);
    runtime.block_on(runtime.spawn(server))?;

    app.ids.close().context("can't release the node, so it stays taken until its lease ends")?;
    info!("stopped");
    Ok(())
}

/// A wrong URL or password stops the start. A database that is down doesn't, since Snowflake IDs can still be served.
fn open_segments(url: &str) -> anyhow::Result<Segments> {
    let segments = crate::segment::open(url)?;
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
    Ok(segments)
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
