//! One session on one connection to a ZooKeeper server.
//!
//! No library serves here. The one that has `sync`, `multi` and logins runs on a thread and a poller that are global to
//! the process, so it can't be used again after `fork()`.

use std::io;
use std::time::Duration;

use floeid::store::StoreError;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, ReadHalf, WriteHalf};
use tokio::time::timeout;

use super::transport::{Stream, Transport};
use super::wire::{Code, Reader, Reply, Request, SessionKey, garbled};

/// How long a crashed holder's ephemeral znode stays, if the server's limits allow. Leases don't depend on it.
const SESSION_TIMEOUT_MILLIS: i32 = 10_000;
/// Room for the names of two million records. A longer message is taken for another protocol's.
const LONGEST_MESSAGE: usize = 64 << 20;

/// Why an operation failed.
pub(super) enum Fault {
    /// The connection is of no more use, and a write that was under way may have been made.
    Lost(io::Error),
    Refused(Code),
    Content(StoreError),
}

pub(super) struct Client {
    reader: BufReader<ReadHalf<Box<dyn Stream>>>,
    writer: WriteHalf<Box<dyn Stream>>,
    pub(super) key: SessionKey,
    pub(super) session_timeout: Duration,
    /// How long the server may leave the next reply open.
    patience: Duration,
    requests_sent: i32,
}

impl Client {
    /// Opens the session of `key`. `None` if the server doesn't know it.
    pub(super) async fn connect(
        transport: &Transport,
        host: &str,
        key: &SessionKey,
        patience: Duration,
    ) -> io::Result<Option<Self>> {
        let stream = timeout(patience, transport.open(host)).await??;
        let (reader, mut writer) = tokio::io::split(stream);
        let mut reader = BufReader::new(reader);
        transmit(&mut writer, &framed(&Request::handshake(SESSION_TIMEOUT_MILLIS, key))).await?;
        let (timeout_millis, key) = timeout(patience, receive(&mut reader)).await??.handshake()?;
        let session_timeout = Duration::from_millis(timeout_millis.try_into().unwrap_or(0));
        Ok((timeout_millis > 0).then_some(Self { reader, writer, key, session_timeout, patience, requests_sent: 0 }))
    }

    pub(super) fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub(super) async fn send(&mut self, request: Request) -> io::Result<Reply> {
        let [reply] = self.send_together([request]).await?;
        Ok(reply)
    }

    pub(super) async fn send_together<const N: usize>(&mut self, requests: [Request; N]) -> io::Result<[Reply; N]> {
        self.send_all(requests.into()).await?.try_into().map_err(|_| garbled())
    }

    /// One round trip for all. The server runs a session's requests in order, and answers in that order.
    pub(super) async fn send_all(&mut self, requests: Vec<Request>) -> io::Result<Vec<Reply>> {
        let (mut numbers, mut bytes) = (Vec::new(), Vec::new());
        for Request { operation, body } in requests {
            self.requests_sent = self.requests_sent % i32::MAX + 1;
            let number = match operation {
                Request::PING => -2,
                Request::AUTHENTICATE => -4,
                _ => self.requests_sent,
            };
            numbers.push(number);
            bytes.extend(framed(&[&number.to_be_bytes()[..], &operation.to_be_bytes(), &body].concat()));
        }
        let read_replies = async {
            let mut replies = Vec::with_capacity(numbers.len());
            for expected in numbers {
                match timeout(self.patience, receive(&mut self.reader)).await??.reply()? {
                    (number, reply) if number == expected => replies.push(reply),
                    _ => return Err(garbled()),
                }
            }
            Ok(replies)
        };
        // Both at once: the server stops reading while too many of its replies are unread.
        tokio::try_join!(transmit(&mut self.writer, &bytes), read_replies).map(|((), replies)| replies)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Lost(error)
    }
}

impl From<Code> for Fault {
    fn from(code: Code) -> Self {
        match code {
            // The connection to the leader was lost or timed out, or the session has expired or moved.
            Code(-4 | -7 | -112 | -118) => Self::Lost(io::ErrorKind::ConnectionAborted.into()),
            code => Self::Refused(code),
        }
    }
}

fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_be_bytes(), message].concat()
}

/// TLS holds bytes back until they are flushed.
pub(super) async fn transmit(writer: &mut (impl AsyncWrite + Unpin), bytes: &[u8]) -> io::Result<()> {
    writer.write_all(bytes).await?;
    writer.flush().await
}

async fn receive(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<Reader> {
    let length = reader.read_u32().await? as usize;
    if length > LONGEST_MESSAGE {
        return Err(garbled());
    }
    let mut message = vec![0; length];
    reader.read_exact(&mut message).await?;
    Ok(Reader::new(message))
}
