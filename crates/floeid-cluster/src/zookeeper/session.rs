//! Keeps a ZooKeeper session, and makes a new one when it is lost.

use std::time::Duration;

use floeid::store::{StoreError, StoreErrorKind};
use zookeeper_client::{Client, Error, SessionState};

use super::url::Ensemble;

/// How long a crashed holder's ephemeral node stays, if the server's limits allow. Leases don't depend on it.
const SESSION_TIMEOUT: Duration = Duration::from_secs(10);
/// Short enough that a call has time for a second host when the first is silent.
const SILENCE_TIMEOUT: Duration = Duration::from_millis(1500);
const ELECTION_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Session {
    pub(super) ensemble: Ensemble,
    client: Option<Client>,
}

/// Why an operation on the tree failed.
pub(super) enum Fault {
    ZooKeeper(Error),
    Content(StoreError),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::ZooKeeper(error)
    }
}

impl Session {
    pub(super) fn new(ensemble: Ensemble) -> Self {
        Self { ensemble, client: None }
    }

    /// Runs `operation`, again on a new session if this one is lost. The caller sets the time limit.
    pub(super) async fn run<T, F>(
        &mut self,
        path: &str,
        mut operation: impl FnMut(Client) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        loop {
            // Taken, so that a call which runs out of time leaves no stuck session behind.
            let client = match self.client.take().filter(|client| client.state() == SessionState::SyncConnected) {
                Some(client) => client,
                None => self.connect().await?,
            };
            let outcome = match operation(client.clone()).await {
                Ok(value) => Ok(value),
                Err(Fault::Content(error)) => Err(error),
                Err(Fault::ZooKeeper(error)) if is_lost_session(&error) => {
                    tokio::time::sleep(ELECTION_PAUSE).await;
                    continue;
                }
                Err(Fault::ZooKeeper(error)) => Err(translate(&error).at(path)),
            };
            self.client = Some(client);
            return outcome.map_err(|error| error.at(self.ensemble.place()));
        }
    }

    /// Ends the session. `None` if there is none.
    pub(super) fn close(&mut self) -> Option<impl Future<Output = ()> + use<>> {
        // The client closes its session when it is dropped.
        let mut state = self.client.take()?.state_watcher();
        Some(async move {
            while state.peek_state() == SessionState::SyncConnected {
                state.changed().await;
            }
        })
    }

    async fn connect(&self) -> Result<Client, StoreError> {
        let mut connector = Client::connector()
            .with_session_timeout(SESSION_TIMEOUT)
            .with_connection_timeout(SILENCE_TIMEOUT)
            .with_fail_eagerly();
        if let Some(digest) = &self.ensemble.digest {
            connector = connector.with_auth("digest", digest);
        }
        loop {
            match connector.clone().connect(&self.ensemble.hosts.join(",")).await {
                Ok(client) => return Ok(client),
                Err(error) if is_lost_session(&error) => self.check_reachable().await?,
                Err(error) => return Err(translate(&error).at(self.ensemble.place())),
            }
            tokio::time::sleep(ELECTION_PAUSE).await;
        }
    }

    /// The client says only "no available hosts". A host that listens may be electing a leader, and is worth a wait.
    async fn check_reachable(&self) -> Result<(), StoreError> {
        let mut causes = Vec::new();
        for host in &self.ensemble.hosts {
            match tokio::time::timeout(ELECTION_PAUSE * 5, tokio::net::TcpStream::connect(host)).await {
                Ok(Err(cause)) => causes.push(cause.to_string()),
                _ => return Ok(()),
            }
        }
        causes.dedup();
        let message =
            format!("can't reach ZooKeeper: {}. Check that it is up, and the URL's hosts and ports", causes.join("; "));
        Err(StoreError::new(StoreErrorKind::Unavailable, message).at(self.ensemble.place()))
    }
}

fn is_lost_session(error: &Error) -> bool {
    use Error::{ClientClosed, ConnectionLoss, Custom, NoHosts, SessionExpired, SessionMoved, Timeout};

    // `Custom` carries the socket's errors.
    matches!(error, ClientClosed | ConnectionLoss | Custom(_) | NoHosts | SessionExpired | SessionMoved | Timeout)
}

fn translate(error: &Error) -> StoreError {
    let (kind, cure) = match error {
        Error::NoAuth | Error::AuthFailed | Error::InvalidAcl => {
            (StoreErrorKind::Denied, "Give the URL the user and password that this service was first used with")
        }
        Error::BadArguments(_) => (StoreErrorKind::InvalidInput, "Correct the URL"),
        _ => (StoreErrorKind::Unavailable, "Check ZooKeeper's state and its log"),
    };
    StoreError::new(kind, format!("{error}. {cure}"))
}
