//! Leases in Redis or Valkey: one hash for each service.
//!
//! The layout, the note and the records are fields of one key, so that nothing can take the records and leave the note.
//! A service that has lost its records therefore looks empty, and the engine waits for its holders' leases to end.

mod link;
mod profile;
mod url;

use std::collections::HashMap;
use std::fmt;
use std::time::Instant;

use floeid::store::{Checkup, Record, Service, Store, StoreError, StoreErrorKind};
use redis::InfoDict;

use self::link::{Connection, Fault, Link};
use self::url::Server;
use super::{damage, record_text};
use crate::connection::runtime::OnDemand;

const LAYOUT: &str = "layout";
const NOTE: &str = "note";

/// Sets a field to a new value, if it is `absent`, `equal` to the expected text, or `starts` with it.
const COMPARE_AND_SET: &str = "
    local field, new, test, expected = unpack(ARGV)
    local old = redis.call('HGET', KEYS[1], field)
    if test == 'starts' and old then old = string.sub(old, 1, #expected) end
    if old ~= (test ~= 'absent' and expected) then return 0 end
    redis.call('HSET', KEYS[1], field, new)
    return 1";

/// Keeps leases in Redis 7 or Valkey, in the hash `floeid:<service>`.
///
/// Redis can forget, so the first claim of a service that it doesn't know waits for one lease and 2 s, and so do claims
/// after a restart. The hosts' clocks must be within a second of the server's.
///
/// ```no_run
/// use floeid::Generator;
/// use floeid_cluster::RedisStore;
///
/// let store = RedisStore::new("redis://app:password@cache:6379/0")?;
/// let ids = Generator::builder().store(store).service("orders").build()?;
/// println!("{}", ids.next_id()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct RedisStore {
    server: Server,
    link: OnDemand<Link>,
}

impl RedisStore {
    /// A store at `redis://user:password@host:6379/0`, or `rediss://` for TLS. It connects when it is first used.
    ///
    /// # Errors
    ///
    /// The URL is malformed, has several hosts, or has a parameter that can't be honoured.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Ok(Self { server: Server::parse(url)?, link: OnDemand::new() })
    }

    fn run<T>(
        &mut self,
        deadline: Instant,
        operation: impl AsyncFnMut(&mut Connection) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        let server = &self.server;
        let outcome = self.link.run(Link::default, async |link| link.run(server, deadline, operation).await);
        outcome.map_err(|error| error.at(&server.place))
    }

    /// Runs [`COMPARE_AND_SET`] with these arguments.
    fn write(&mut self, service: &Service, arguments: [&str; 4], deadline: Instant) -> Result<bool, StoreError> {
        let mut script = redis::cmd("EVAL");
        script.arg(COMPARE_AND_SET).arg(1).arg(key(service)).arg(&arguments[..]);
        let mut attempts = 0;
        let is_written: bool = self.run(deadline, async |connection| {
            attempts += 1;
            Ok(script.query_async(&mut connection.redis).await?)
        })?;
        // The first attempt may have written after all, so after a retry "not written" proves nothing.
        if !is_written && attempts > 1 {
            let message = "the connection broke during a write. Check the network to Redis";
            return Err(StoreError::new(StoreErrorKind::Unavailable, message).at(&self.server.place));
        }
        Ok(is_written)
    }

    /// No holder would put a reservation back, so generators would take its nodes after the next restart.
    fn check_that_reservations_last(&mut self, deadline: Instant) -> Result<(), StoreError> {
        self.run(deadline, async |connection| {
            let message = "this server would forget a reservation at its next restart, and IDs could then repeat. Turn \
                           on appendonly, or keep every generator off these nodes with its range (--nodes)";
            let refusal = || StoreError::new(StoreErrorKind::InvalidInput, message).into();
            connection.profile.has_log.then_some(()).ok_or_else(refusal)
        })
    }
}

impl Store for RedisStore {
    fn pin_layout(&mut self, service: &Service, layout: &str, deadline: Instant) -> Result<String, StoreError> {
        let mut request = redis::pipe();
        request.hset_nx(key(service), LAYOUT, layout).ignore().hget(key(service), LAYOUT);
        self.run(deadline, async |connection| {
            let (stored,): (Option<Vec<u8>>,) = request.query_async(&mut connection.redis).await?;
            let emptied = || StoreError::new(StoreErrorKind::Unavailable, "the server was emptied just now");
            let text = String::from_utf8(stored.ok_or_else(|| Fault::Lost(emptied()))?);
            Ok(text.map_err(|_| damage::layout("it isn't text").at(key(service)))?)
        })
    }

    fn pinned_layout(&mut self, service: &Service, deadline: Instant) -> Result<Option<String>, StoreError> {
        self.run(deadline, async |connection| {
            let text: Option<Vec<u8>> =
                redis::Cmd::hget(key(service), LAYOUT).query_async(&mut connection.redis).await?;
            Ok(text.map(|text| String::from_utf8_lossy(&text).into_owned()))
        })
    }

    fn list(&mut self, service: &Service, deadline: Instant) -> Result<Vec<Record>, StoreError> {
        self.run(deadline, async |connection| {
            let fields: HashMap<Vec<u8>, Vec<u8>> =
                redis::Cmd::hgetall(key(service)).query_async(&mut connection.redis).await?;
            let node_of = |field: &[u8]| str::from_utf8(field).ok()?.parse().ok();
            let records = fields.iter().filter_map(|(field, text)| Some(record(service, node_of(field)?, text)));
            Ok(records.collect::<Result<_, _>>()?)
        })
    }

    fn read(&mut self, service: &Service, node: u64, deadline: Instant) -> Result<Option<Record>, StoreError> {
        self.run(deadline, async |connection| {
            let text: Option<Vec<u8>> = redis::Cmd::hget(key(service), node).query_async(&mut connection.redis).await?;
            Ok(text.map(|text| record(service, node, &text)).transpose()?)
        })
    }

    fn compare_and_set(
        &mut self,
        service: &Service,
        expected: Option<&Record>,
        new: &Record,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        if new.reserved_for().is_some() {
            self.check_that_reservations_last(deadline)?;
        }
        // A record's text has its version and token just before this field.
        let old = expected.map(Record::to_string).unwrap_or_default();
        let start = old.split_inclusive(" reserved_until=").next().unwrap_or_default();
        let test = if expected.is_some() { "starts" } else { "absent" };
        self.write(service, [&new.node().to_string(), &new.to_string(), test, start], deadline)
    }

    fn clock_millis(&mut self, service: &Service, deadline: Instant) -> Result<Option<u64>, StoreError> {
        Ok(self.checkup(service, deadline)?.clock_millis())
    }

    fn checkup(&mut self, service: &Service, deadline: Instant) -> Result<Checkup, StoreError> {
        // The server says who it is last, so that its answer covers the note too.
        let mut request = redis::pipe();
        request.hget(key(service), NOTE).cmd("TIME").cmd("INFO").arg("server").cmd("INFO").arg("replication");
        self.run(deadline, async |Connection { redis, profile }| {
            let (note, (seconds, micros), server, replication): (Option<Vec<u8>>, (u64, u64), String, String) =
                request.query_async(redis).await?;
            let incarnation = profile::incarnation(&InfoDict::new(&(server + &replication))).map_err(Fault::Lost)?;
            if incarnation != profile.incarnation {
                return Err(Fault::Lost(StoreError::new(StoreErrorKind::Unavailable, "the server has just changed")));
            }
            let note = note.map(String::from_utf8).transpose();
            let note = note.map_err(|_| damage::note("it isn't text").at(key(service)))?;
            let checkup =
                Checkup::new(Some(seconds.saturating_mul(1000).saturating_add(micros / 1000))).with_note(note);
            Ok(checkup.with_incarnation(incarnation).with_promoted(profile.is_promoted).with_forgetful(true))
        })
    }

    fn replace_note(
        &mut self,
        service: &Service,
        expected: Option<&str>,
        new: &str,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let test = if expected.is_some() { "equal" } else { "absent" };
        self.write(service, [NOTE, new, test, expected.unwrap_or_default()], deadline)
    }
}

impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RedisStore").field(&self.server.place).finish()
    }
}

fn key(service: &Service) -> String {
    format!("floeid:{service}")
}

fn record(service: &Service, node: u64, text: &[u8]) -> Result<Record, StoreError> {
    record_text::parse(node, text).map_err(|error| error.at(format_args!("field {node} of {}", key(service))))
}
