//! Accepts connections, holds them to their limits, and drains them at the end.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;
use tracing::{debug, info, warn};

use super::client::Client;
use super::routes::Routes;
use super::signals::Signals;

const MAX_HEAD_BYTES: usize = 16 * 1024;
const MAX_CONNECTIONS: u64 = 10_000;
const BACKLOG: u32 = 4096;

/// Kept from clients, so that the lease can be renewed and segments fetched however many connect.
const SPARE_FILES: u64 = 64;

/// Longer than a request can wait for a segment.
const DRAIN_LIMIT: Duration = Duration::from_secs(10);

pub fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let open = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
        // On Windows the option would let two servers share the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    open().map_err(|error| anyhow!("can't listen on {address}: {error}. Free the port, or give another --listen"))
}

pub async fn serve(mut listener: TcpListener, routes: Arc<Routes>, client_timeout: Duration, mut signals: Signals) {
    let mut http = http1::Builder::new();
    // `half_close`: a client may shut its sending side and still wait for the reply.
    http.timer(TokioTimer::new()).header_read_timeout(client_timeout).max_buf_size(MAX_HEAD_BYTES).half_close(true);
    let (places, open) = (Arc::new(Semaphore::new(connection_limit())), GracefulShutdown::new());
    loop {
        let accept = async { (Arc::clone(&places).acquire_owned().await, Listener::accept(&mut listener).await) };
        let (place, (stream, peer)) = tokio::select! {
            accepted = accept => accepted,
            () = signals.next() => break,
        };
        let _ = stream.set_nodelay(true);
        let client = Client::new(stream);
        let mut stream = TimeoutStream::new(client.clone());
        stream.set_write_timeout(Some(client_timeout));
        let routes = Arc::clone(&routes);
        let service = service_fn(move |request| Arc::clone(&routes).answer(request, client.clone()));
        // Boxed, or the task would hold room for it twice: as captured, and as awaited.
        let connection = Box::pin(open.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service)));
        tokio::spawn(async move {
            if let Err(error) = connection.await {
                debug!(%peer, %error, "closed a connection");
            }
            drop(place);
        });
    }
    drop(listener);
    info!(connections = open.count(), "stopping");
    tokio::select! {
        () = open.shutdown() => {}
        () = tokio::time::sleep(DRAIN_LIMIT) => warn!("closing the connections still open after {DRAIN_LIMIT:?}"),
        () = signals.next() => warn!("a second signal: closing the connections still open"),
    }
}

fn connection_limit() -> usize {
    let wanted = MAX_CONNECTIONS + SPARE_FILES;
    let files = rlimit::increase_nofile_limit(wanted).unwrap_or(wanted);
    let limit = files.saturating_sub(SPARE_FILES).clamp(1, MAX_CONNECTIONS);
    if limit < MAX_CONNECTIONS {
        warn!("only {limit} connections are served at once; for {MAX_CONNECTIONS}, raise `ulimit -n` to {wanted}");
    }
    limit as usize
}
