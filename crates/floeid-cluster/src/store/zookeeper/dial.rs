//! Finds a server of the ensemble that gives a session, or says why none does.

use std::io::{self, ErrorKind};
use std::time::Duration;

use floeid::store::{StoreError, StoreErrorKind};
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use super::client::{Client, Fault, transmit};
use super::transport::Transport;
use super::url::Ensemble;
use super::wire::{Request, SessionKey};
use crate::connection::random;

/// Short enough that a call has time for a second host when the first is silent.
const PATIENCE_AMONG_HOSTS: Duration = Duration::from_millis(1500);
/// With only one host there is nothing to gain from giving up before the call's deadline.
const PATIENCE_WITH_ONE_HOST: Duration = Duration::from_secs(60);

/// Tries each host once, from a random one on. [`Fault::Lost`] means that another try is worth it.
pub(super) async fn dial(ensemble: &Ensemble) -> Result<Client, Fault> {
    let hosts = &ensemble.hosts;
    let transport = &Transport::new(ensemble.certificates.as_ref()).map_err(Fault::Content)?;
    let patience = if hosts.len() > 1 { PATIENCE_AMONG_HOSTS } else { PATIENCE_WITH_ONE_HOST };
    let first = (random() % hosts.len().max(1) as u64) as usize;
    let (mut causes, mut passing) = (Vec::new(), None);
    for host in hosts[first..].iter().chain(&hosts[..first]) {
        match Client::connect(transport, host, &SessionKey::default(), patience).await {
            Ok(Some(client)) => {
                return log_in(ensemble, refuse_strangers(ensemble, transport, host, client).await?).await;
            }
            Ok(None) => passing = Some(ErrorKind::ConnectionAborted.into()),
            Err(error) => match explain(transport, host, error).await {
                Ok(cause) => causes.push(cause),
                Err(error) => passing = Some(error),
            },
        }
    }
    causes.dedup();
    let message = format!("can't reach ZooKeeper: {}", causes.join("; "));
    Err(passing.map_or_else(|| Fault::Content(StoreError::new(StoreErrorKind::Unavailable, message)), Fault::Lost))
}

/// The cause and cure of a failure to connect, or the error again if waiting may help.
async fn explain(transport: &Transport, host: &str, error: io::Error) -> io::Result<String> {
    match error.kind() {
        ErrorKind::TimedOut => Err(error),
        ErrorKind::InvalidData if transport.has_tls() => Ok(format!(
            "{error}. Check that the port is the secureClientPort, sslrootcert and the host's name; by default the server \
             also wants sslcert and sslkey"
        )),
        // A server hangs up while it has no leader, and then says so when asked. At its limit it says nothing.
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
            let ask = async {
                let mut stream = transport.open(host).await?;
                transmit(&mut stream, b"srvr").await?;
                stream.read_u8().await
            };
            match timeout(PATIENCE_AMONG_HOSTS, ask).await? {
                Ok(_) => Err(io::Error::other("the server gives no session, as when it has no leader")),
                Err(error) if error.kind() == ErrorKind::ConnectionRefused => Err(error),
                Err(_) => Ok("it closes each connection at once. ZooKeeper does so when an address has used up its \
                              maxClientCnxns, 60 by default: raise that. So does a proxy with no server behind it, and a \
                              port that needs zks:// and a client certificate, or that doesn't speak TLS"
                    .to_owned()),
            }
        }
        _ => Ok(format!("{error}. Check that it is up, and the URL's hosts and ports")),
    }
}

/// Servers that run alone share nothing, so a URL that lists several would give each process a store by chance.
async fn refuse_strangers(
    ensemble: &Ensemble,
    transport: &Transport,
    host: &str,
    mut client: Client,
) -> Result<Client, Fault> {
    if ensemble.hosts.len() == 1 {
        return Ok(client);
    }
    // This znode lists the ensemble's members.
    let Ok(members) = client.send(Request::get_data("/zookeeper/config")).await? else { return Ok(client) };
    if !members.data()?.0.is_empty() {
        return Ok(client);
    }
    for other in ensemble.hosts.iter().filter(|other| *other != host) {
        match Client::connect(transport, other, &client.key, PATIENCE_AMONG_HOSTS / 3).await {
            // Another name of the same server. The session has moved to this connection.
            Ok(Some(moved)) => client = moved.with_patience(PATIENCE_AMONG_HOSTS),
            Ok(None) => {
                let message = format!(
                    "{host} runs alone and shares nothing with {other}, so both would give out the same nodes. Stop \
                     every generator, wait the longest lease plus 20 s, and give them all one server or one ensemble"
                );
                return Err(Fault::Content(StoreError::new(StoreErrorKind::InvalidInput, message)));
            }
            Err(_) => {}
        }
    }
    Ok(client)
}

async fn log_in(ensemble: &Ensemble, mut client: Client) -> Result<Client, Fault> {
    if let Some(digest) = &ensemble.digest {
        client.send(Request::authenticate(digest)).await??;
    }
    Ok(client)
}
