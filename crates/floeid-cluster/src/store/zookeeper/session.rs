//! Keeps a ZooKeeper session alive between calls, and makes a new one when it is lost.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use floeid::store::{StoreError, StoreErrorKind};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout, timeout_at};

use super::client::{Client, Fault};
use super::dial::dial;
use super::url::Ensemble;
use super::wire::{Code, Request};
use crate::connection::runtime::no_answer;

const ELECTION_PAUSE: Duration = Duration::from_millis(100);

/// Whoever uses the client takes it out first. A call that runs out of time thus leaves no half-read reply behind.
#[derive(Default)]
pub(super) struct Session(Arc<Mutex<Option<Client>>>);

impl Session {
    /// Runs `operation`, again on a new session if this one is lost. `path` is for errors.
    pub(super) async fn run<T>(
        &self,
        ensemble: &Ensemble,
        path: &str,
        deadline: Instant,
        mut operation: impl AsyncFnMut(&mut Client) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        let (start, mut last_loss) = (Instant::now(), None);
        let attempts = async {
            let mut kept = self.0.lock().await;
            loop {
                let was_kept = kept.is_some();
                match self.attempt(&mut kept, ensemble, &mut operation).await {
                    Ok(value) => return Ok(value),
                    Err(Fault::Content(error)) => return Err(error),
                    Err(Fault::Refused(code)) => return Err(translate(code).at(path)),
                    Err(Fault::Lost(_)) if was_kept => {}
                    Err(Fault::Lost(cause)) => {
                        last_loss = Some(cause);
                        sleep(ELECTION_PAUSE).await;
                    }
                }
            }
        };
        let outcome = timeout_at(deadline.into(), attempts).await;
        outcome.unwrap_or_else(|_| {
            let error = no_answer(start);
            Err(last_loss.into_iter().fold(error, StoreError::at))
        })
    }

    /// Ends the session, which removes its ephemeral znodes at once.
    pub(super) async fn close(&self) {
        if let Some(mut client) = self.0.lock().await.take() {
            let _ = client.send(Request::new(Request::CLOSE)).await;
        }
    }

    async fn attempt<T>(
        &self,
        kept: &mut Option<Client>,
        ensemble: &Ensemble,
        operation: &mut impl AsyncFnMut(&mut Client) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut client = match kept.take() {
            Some(client) => client,
            None => {
                let client = dial(ensemble).await?;
                tokio::spawn(keep_alive(Arc::downgrade(&self.0), client.key.id, client.session_timeout / 3));
                client
            }
        };
        let outcome = operation(&mut client).await;
        if !matches!(outcome, Err(Fault::Lost(_))) {
            *kept = Some(client);
        }
        outcome
    }
}

/// Pings for as long as the session with this `id` is the store's.
async fn keep_alive(session: Weak<Mutex<Option<Client>>>, id: i64, interval: Duration) {
    loop {
        sleep(interval).await;
        let Some(session) = session.upgrade() else { return };
        let mut kept = session.lock().await;
        let Some(mut client) = kept.take_if(|client| client.key.id == id) else { return };
        // A call waits behind a ping, so a silent server must not hold that up for long.
        match timeout(interval.min(Duration::from_millis(1500)), client.send(Request::new(Request::PING))).await {
            Ok(Ok(_)) => *kept = Some(client),
            _ => return,
        }
    }
}

fn translate(code: Code) -> StoreError {
    use StoreErrorKind::{Denied, InvalidInput, Unavailable};

    let (kind, message): (_, String) = match code.0 {
        -102 | -114 | -115 => {
            (Denied, "not authorized. Give the URL the user and password that this service was first used with".into())
        }
        -124 => (Denied, "the server requires SASL, which floeid lacks. Use another store".into()),
        -8 => (InvalidInput, "ZooKeeper doesn't allow this path. Correct the URL".into()),
        -125 => (Unavailable, "the quota of this path is used up. Raise it".into()),
        other => (Unavailable, format!("ZooKeeper answered with error {other}. Check its state and its log")),
    };
    StoreError::new(kind, message)
}
