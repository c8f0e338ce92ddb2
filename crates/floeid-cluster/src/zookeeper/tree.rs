//! One service's znodes, under `/workid/<service>/`:
//!
//! - `layout`: the pinned layout.
//! - `lease-<node>`: the record. It alone says who may issue what.
//! - `holder-<node>`: ephemeral, for operators.
//! - `note`: what the service's generators tell each other.
//! - `clock`: empty; written to learn the leader's time.

use floeid::store::{Checkup, Holder, Record, Service, StoreError};
use zookeeper_client::{Acl, Acls, AuthId, Client, CreateMode, Error, MultiWriteError, MultiWriter, Permission, Stat};

use super::session::Fault;
use super::url::Ensemble;

const LEASE: &str = "lease-";

pub(super) struct Tree {
    /// `/workid`, behind the chroot.
    parent: String,
    pub(super) path: String,
    authenticated: bool,
}

impl Tree {
    pub(super) fn new(ensemble: &Ensemble, service: &Service) -> Self {
        let parent = format!("{}/workid", ensemble.chroot);
        Self { path: format!("{parent}/{service}"), parent, authenticated: ensemble.digest.is_some() }
    }

    pub(super) async fn pin_layout(&self, client: Client, layout: &str) -> Result<String, Fault> {
        let path = format!("{}/layout", self.path);
        loop {
            if let Some((data, _)) = fresh_data(&client, &path).await? {
                return text(&data).map(str::to_owned).map_err(|error| Fault::Content(error.at(&path)));
            }
            if self.create(&client, &path, layout.as_bytes()).await? {
                return Ok(layout.to_owned());
            }
        }
    }

    pub(super) async fn list(&self, client: Client) -> Result<Vec<Record>, Fault> {
        // The client sends a request when it is made, not when it is awaited: this is two round trips in all.
        let (synced, children) = (client.sync(&self.path), client.list_children(&self.path));
        synced.await?;
        let children = absent_as_none(children.await)?.unwrap_or_default();
        let nodes = children.iter().filter_map(|name| name.strip_prefix(LEASE)?.parse().ok());
        let requests: Vec<_> = nodes.map(|node| (node, client.get_data(&self.lease_path(node)))).collect();
        let mut records = Vec::with_capacity(requests.len());
        for (node, request) in requests {
            if let Some((data, _)) = absent_as_none(request.await)? {
                records.push(self.parse(node, &data)?);
            }
        }
        Ok(records)
    }

    pub(super) async fn read(&self, client: Client, node: u64) -> Result<Option<Record>, Fault> {
        fresh_data(&client, &self.lease_path(node)).await?.map(|(data, _)| self.parse(node, &data)).transpose()
    }

    pub(super) async fn compare_and_set(
        &self,
        client: Client,
        expected: Option<&Record>,
        new: &Record,
    ) -> Result<bool, Fault> {
        let (lease_path, holder_path) = (self.lease_path(new.node()), format!("{}/holder-{}", self.path, new.node()));
        let identity = |record: &Record| (record.version(), record.token());
        loop {
            let (lease, holder) = (fresh_data(&client, &lease_path), client.get_data(&holder_path));
            let (lease, holder) = (lease.await?, absent_as_none(holder.await)?);
            let found = lease.as_ref().map(|(data, _)| self.parse(new.node(), data)).transpose()?;
            if found.as_ref().map(identity) != expected.map(identity) {
                return Ok(false);
            }
            let mut writes = client.new_multi_writer();
            let data = new.to_string().into_bytes();
            match &lease {
                Some((_, stat)) => writes.add_set_data(&lease_path, &data, Some(stat.version))?,
                None => writes.add_create(&lease_path, &data, &CreateMode::Persistent.with_acls(self.acls()))?,
            }
            self.register(&client, &mut writes, &holder_path, holder, new.holder())?;
            match writes.commit().await {
                Ok(_) => return Ok(true),
                Err(MultiWriteError::OperationFailed { index: 0, source: Error::NoNode }) if lease.is_none() => {
                    self.create_service(&client).await?;
                }
                // Another writer came between, or a session ended and took its node along: look again.
                Err(MultiWriteError::OperationFailed {
                    source: Error::BadVersion | Error::NodeExists | Error::NoNode,
                    ..
                }) => {}
                Err(error) => return Err(Error::from(error).into()),
            }
        }
    }

    pub(super) async fn checkup(&self, client: Client) -> Result<Checkup, Fault> {
        let (clock_path, note_path) = (format!("{}/clock", self.path), self.note_path());
        loop {
            // One round trip. A session's requests run in order, so after the write even a follower's note is current.
            let (clock, note) = (client.set_data(&clock_path, &[], None), client.get_data(&note_path));
            let (clock, note) = (absent_as_none(clock.await)?, absent_as_none(note.await)?);
            if let Some(clock) = clock {
                let note = note.map(|(data, _)| text(&data).map(str::to_owned)).transpose();
                let note = note.map_err(|error| Fault::Content(error.at(&note_path)))?;
                return Ok(Checkup::new(Some(u64::try_from(clock.mtime).unwrap_or(0))).with_note(note));
            }
            self.create(&client, &clock_path, &[]).await?;
        }
    }

    pub(super) async fn replace_note(&self, client: Client, expected: Option<&str>, new: &str) -> Result<bool, Fault> {
        let path = self.note_path();
        let Some(expected) = expected else { return Ok(self.create(&client, &path, new.as_bytes()).await?) };
        loop {
            let found = fresh_data(&client, &path).await?.filter(|(data, _)| data == expected.as_bytes());
            let Some((_, stat)) = found else { return Ok(false) };
            match client.set_data(&path, new.as_bytes(), Some(stat.version)).await {
                Ok(_) => return Ok(true),
                // Another writer came between: look again.
                Err(Error::BadVersion | Error::NoNode) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Adds the writes that make the ephemeral node show `holder`, and belong to this session.
    fn register(
        &self,
        client: &Client,
        writes: &mut MultiWriter<'_>,
        path: &str,
        found: Option<(Vec<u8>, Stat)>,
        holder: Option<&Holder>,
    ) -> Result<(), Error> {
        let wanted = holder.map(|holder| {
            let json =
                serde_json::json!({"format": 1, "hostname": holder.host(), "ip": holder.ip(), "pid": holder.pid()});
            json.to_string().into_bytes()
        });
        match found {
            Some((data, stat)) if stat.ephemeral_owner == client.session_id().0 && wanted.as_ref() == Some(&data) => {
                return Ok(());
            }
            Some(_) => writes.add_delete(path, None)?,
            None => {}
        }
        wanted.map_or(Ok(()), |data| writes.add_create(path, &data, &CreateMode::Ephemeral.with_acls(self.acls())))
    }

    /// Creates a child of the service's node. False if it was there.
    async fn create(&self, client: &Client, path: &str, data: &[u8]) -> Result<bool, Error> {
        loop {
            match client.create(path, data, &CreateMode::Persistent.with_acls(self.acls())).await {
                Ok(_) => return Ok(true),
                Err(Error::NodeExists) => return Ok(false),
                Err(Error::NoNode) => self.create_service(client).await?,
                Err(error) => return Err(error),
            }
        }
    }

    async fn create_service(&self, client: &Client) -> Result<(), Error> {
        // Asked first, as ZooKeeper refuses a create that the ACL forbids even when the node is there.
        if client.check_stat(&self.parent).await?.is_none() {
            // Other users may add their services beside this one, and may not remove it.
            let shared = [
                Acl::new(Permission::ALL, if self.authenticated { AuthId::authed() } else { AuthId::anyone() }),
                Acl::new(Permission::READ | Permission::CREATE, AuthId::anyone()),
            ];
            let shared = if self.authenticated { &shared[..] } else { &shared[..1] };
            client.mkdir(&self.parent, &CreateMode::Persistent.with_acls(Acls::new(shared))).await?;
        }
        client.mkdir(&self.path, &CreateMode::Persistent.with_acls(self.acls())).await
    }

    fn acls(&self) -> Acls<'static> {
        if self.authenticated { Acls::creator_all() } else { Acls::anyone_all() }
    }

    fn note_path(&self) -> String {
        format!("{}/note", self.path)
    }

    fn lease_path(&self, node: u64) -> String {
        format!("{}/{LEASE}{node}", self.path)
    }

    fn parse(&self, node: u64, data: &[u8]) -> Result<Record, Fault> {
        let record = text(data).and_then(str::parse).and_then(|record: Record| match record.node() {
            found if found == node => Ok(record),
            found => Err(StoreError::damaged(format_args!("it is about node {found}"))),
        });
        record.map_err(|error| Fault::Content(error.at(self.lease_path(node))))
    }
}

/// A follower can lag, so the read follows a sync. Both are sent before this returns.
fn fresh_data<'a>(client: &'a Client, path: &'a str) -> impl Future<Output = Result<Option<(Vec<u8>, Stat)>, Error>> {
    let (synced, data) = (client.sync(path), client.get_data(path));
    async {
        synced.await?;
        absent_as_none(data.await)
    }
}

fn absent_as_none<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(Error::NoNode) => Ok(None),
        answer => answer.map(Some),
    }
}

fn text(data: &[u8]) -> Result<&str, StoreError> {
    std::str::from_utf8(data).map_err(|_| StoreError::damaged("it isn't text"))
}
