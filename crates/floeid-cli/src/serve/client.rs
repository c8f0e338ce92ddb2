//! A client's socket, shared between hyper and the request that may want to know whether the client is still there.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::net::TcpStream;

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// A client that has hung up looks the same as one that has only finished sending, and still waits for the reply. So
/// a request gets this much longer.
const GRACE: Duration = Duration::from_secs(1);

/// Only the connection's own task uses it, so the lock is never contended.
#[derive(Clone)]
pub struct Client(Arc<Mutex<TcpStream>>);

impl Client {
    pub fn new(stream: TcpStream) -> Self {
        Self(Arc::new(Mutex::new(stream)))
    }

    /// Ends once the client is presumed gone.
    pub async fn gone(&self) {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if self.has_closed_its_side() {
                return tokio::time::sleep(GRACE).await;
            }
        }
    }

    fn has_closed_its_side(&self) -> bool {
        // One look, with no waiting and no reading: what the client has sent is hyper's.
        let stream = self.stream();
        let state = pin!(stream.ready(Interest::READABLE)).poll(&mut Context::from_waker(Waker::noop()));
        matches!(state, Poll::Ready(state) if state.as_ref().map_or(true, |ready| ready.is_read_closed()))
    }

    fn stream(&self) -> MutexGuard<'_, TcpStream> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AsyncRead for Client {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream()).poll_read(context, buffer)
    }
}

impl AsyncWrite for Client {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.stream()).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.stream()).poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream().is_write_vectored()
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream()).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream()).poll_shutdown(context)
    }
}
