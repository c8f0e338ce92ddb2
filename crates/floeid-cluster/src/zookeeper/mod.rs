//! Leases in ZooKeeper.

mod session;
mod tree;
mod url;

use std::fmt;
use std::time::Instant;

use floeid::store::{Checkup, Record, Service, Store, StoreError, StoreErrorKind};
use zookeeper_client::Client;

use self::session::{Fault, Session};
use self::tree::Tree;
use self::url::Ensemble;
use crate::blocking::Blocking;

/// Keeps leases in ZooKeeper 3.5 or later, under `/workid/<service>/`.
///
/// Beside each node's persistent record is an ephemeral znode with its holder's address, host name and pid. When the
/// session expires the store opens another, and the next renewal brings that znode back.
///
/// ```no_run
/// use floeid::Generator;
/// use floeid_cluster::ZooKeeperStore;
///
/// let store = ZooKeeperStore::new("zk://zk1:2181,zk2:2181,zk3:2181/shop")?;
/// let ids = Generator::builder().store(store).service("orders").build()?;
/// println!("{}", ids.next_id()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ZooKeeperStore {
    session: Session,
    blocking: Blocking,
}

impl ZooKeeperStore {
    /// A store at `zk://user:password@host:2181,host:2181/chroot`. It connects when it is first used.
    ///
    /// Only a host is required. The chroot is created if it is absent. With a user and password (digest
    /// authentication), only that login can read or change the services that this store creates.
    ///
    /// # Errors
    ///
    /// The URL is malformed.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Ok(Self { session: Session::new(Ensemble::parse(url)?), blocking: Blocking::default() })
    }

    fn tree(&self, service: &Service) -> Tree {
        Tree::new(&self.session.ensemble, service)
    }

    fn run<T: Send, F: Future<Output = Result<T, Fault>> + Send>(
        &mut self,
        tree: &Tree,
        deadline: Instant,
        operation: impl FnMut(Client) -> F + Send,
    ) -> Result<T, StoreError> {
        self.blocking.run(&self.session.ensemble.place(), deadline, self.session.run(&tree.path, operation))
    }

    /// Runs a conditional write, which says whether it wrote.
    fn write<F: Future<Output = Result<bool, Fault>> + Send>(
        &mut self,
        tree: &Tree,
        deadline: Instant,
        mut operation: impl FnMut(Client) -> F + Send,
    ) -> Result<bool, StoreError> {
        let mut attempts = 0;
        let written = self.run(tree, deadline, |client| {
            attempts += 1;
            operation(client)
        })?;
        // The first attempt may have written after all, so after a retry "not written" proves nothing.
        if !written && attempts > 1 {
            let message = "the connection broke during a write. Check the network to ZooKeeper";
            return Err(StoreError::new(StoreErrorKind::Unavailable, message).at(self.session.ensemble.place()));
        }
        Ok(written)
    }
}

impl Store for ZooKeeperStore {
    fn pin_layout(&mut self, service: &Service, layout: &str, deadline: Instant) -> Result<String, StoreError> {
        let tree = self.tree(service);
        self.run(&tree, deadline, |client| tree.pin_layout(client, layout))
    }

    fn list(&mut self, service: &Service, deadline: Instant) -> Result<Vec<Record>, StoreError> {
        let tree = self.tree(service);
        self.run(&tree, deadline, |client| tree.list(client))
    }

    fn read(&mut self, service: &Service, node: u64, deadline: Instant) -> Result<Option<Record>, StoreError> {
        let tree = self.tree(service);
        self.run(&tree, deadline, |client| tree.read(client, node))
    }

    fn compare_and_set(
        &mut self,
        service: &Service,
        expected: Option<&Record>,
        new: &Record,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let tree = self.tree(service);
        self.write(&tree, deadline, |client| tree.compare_and_set(client, expected, new))
    }

    fn clock_millis(&mut self, service: &Service, deadline: Instant) -> Result<Option<u64>, StoreError> {
        Ok(self.checkup(service, deadline)?.clock_millis())
    }

    fn checkup(&mut self, service: &Service, deadline: Instant) -> Result<Checkup, StoreError> {
        let tree = self.tree(service);
        self.run(&tree, deadline, |client| tree.checkup(client))
    }

    fn replace_note(
        &mut self,
        service: &Service,
        expected: Option<&str>,
        new: &str,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let tree = self.tree(service);
        self.write(&tree, deadline, |client| tree.replace_note(client, expected, new))
    }
}

impl Drop for ZooKeeperStore {
    fn drop(&mut self) {
        if let Some(closed) = self.session.close() {
            self.blocking.bid_farewell(closed);
        }
    }
}

impl fmt::Debug for ZooKeeperStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ensemble = &self.session.ensemble;
        f.debug_tuple("ZooKeeperStore").field(&format!("{}{}", ensemble.place(), ensemble.chroot)).finish()
    }
}
