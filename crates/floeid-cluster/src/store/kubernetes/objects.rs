//! One service's Lease objects. Each holds one text in an annotation: a record, the layout or the note.

use std::time::SystemTime;

use floeid::store::{Checkup, Record, Service, StoreError, StoreErrorKind};
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kube::ResourceExt;

use super::api::Api;
use super::names::Names;
use crate::store::{damage, record_text};

const ANNOTATION: &str = "floeid";
const SERVICE_LABEL: &str = "floeid-service";

pub(super) struct Objects<'a> {
    api: &'a mut Api,
    service: &'a Service,
    names: Names,
}

impl<'a> Objects<'a> {
    pub(super) fn new(api: &'a mut Api, service: &'a Service) -> Self {
        Self { api, service, names: Names::of(service) }
    }

    pub(super) async fn pin_layout(&mut self, layout: &str) -> Result<String, StoreError> {
        loop {
            if let Some(pinned) = self.pinned_layout().await? {
                return Ok(pinned);
            }
            if self.create(&self.names.object("layout"), layout, None).await? {
                return Ok(layout.to_owned());
            }
        }
    }

    pub(super) async fn pinned_layout(&mut self) -> Result<Option<String>, StoreError> {
        let name = self.names.object("layout");
        let missing = || damage::layout("its annotation is missing").at(format_args!("Lease {name}"));
        self.api.get(&name).await?.0.map(|lease| text(&lease).map(str::to_owned).ok_or_else(missing)).transpose()
    }

    pub(super) async fn list(&mut self) -> Result<Vec<Record>, StoreError> {
        let leases = self.api.list(&format!("{SERVICE_LABEL}={}", self.names.label)).await?;
        leases.iter().filter_map(|lease| Some(self.record(self.names.node_of(&lease.name_any())?, lease))).collect()
    }

    pub(super) async fn read(&mut self, node: u64) -> Result<Option<Record>, StoreError> {
        let lease = self.api.get(&self.names.object(node)).await?.0;
        lease.map(|lease| self.record(node, &lease)).transpose()
    }

    pub(super) async fn compare_and_set(
        &mut self,
        expected: Option<&Record>,
        new: &Record,
    ) -> Result<bool, StoreError> {
        let (node, name) = (new.node(), self.names.object(new.node()));
        // For `kubectl get leases` only.
        let holder = new.holder().map(|holder| format!("{}_{}", holder.host(), holder.pid()));
        let Some(expected) = expected else { return self.create(&name, &new.to_string(), holder).await };
        let is_expected = |objects: &Self, lease: &Lease| {
            let found = objects.record(node, lease)?;
            Ok((found.version(), found.token()) == (expected.version(), expected.token()))
        };
        self.replace(&name, is_expected, &new.to_string(), holder).await
    }

    pub(super) async fn checkup(&mut self) -> Result<Checkup, StoreError> {
        let name = self.names.object("note");
        let (lease, date) = self.api.get(&name).await?;
        let missing = || damage::note("its annotation is missing").at(format_args!("Lease {name}"));
        let note = lease.as_ref().map(|lease| text(lease).map(str::to_owned).ok_or_else(missing)).transpose()?;
        let date = date.and_then(|date| date.duration_since(SystemTime::UNIX_EPOCH).ok());
        let undated = || StoreError::new(StoreErrorKind::Unavailable, "the answer has no date. Check the proxy");
        // The date has whole seconds. Take the latest time that it can stand for: that makes a period of caution
        // longer, and makes a holder doubt its lease sooner.
        let checkup = Checkup::new(Some(date.ok_or_else(undated)?.as_secs() * 1000 + 999)).with_note(note);
        // A backup tool restores objects by creating them, which gives each a new `uid`.
        Ok(match lease.and_then(|lease| lease.uid()) {
            Some(uid) => checkup.with_incarnation(uid),
            None => checkup,
        })
    }

    pub(super) async fn replace_note(&mut self, expected: Option<&str>, new: &str) -> Result<bool, StoreError> {
        let name = self.names.object("note");
        match expected {
            None => self.create(&name, new, None).await,
            Some(_) => self.replace(&name, |_, lease| Ok(text(lease) == expected), new, None).await,
        }
    }

    async fn create(&mut self, name: &str, text: &str, holder: Option<String>) -> Result<bool, StoreError> {
        let mut lease = Lease::default();
        lease.metadata.name = Some(name.to_owned());
        self.fill(&mut lease, text, holder);
        self.api.create(&lease).await
    }

    async fn replace(
        &mut self,
        name: &str,
        is_expected: impl Fn(&Self, &Lease) -> Result<bool, StoreError>,
        text: &str,
        holder: Option<String>,
    ) -> Result<bool, StoreError> {
        // An update also fails if somebody has only added a label, so each failure is followed by another look.
        while let Some(mut lease) = self.api.get(name).await?.0 {
            if !is_expected(self, &lease)? {
                break;
            }
            self.fill(&mut lease, text, holder.clone());
            if self.api.update(&lease).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// It sets no `renewTime`, so that no tool that tidies up expired Leases takes a record for one.
    fn fill(&self, lease: &mut Lease, text: &str, holder_identity: Option<String>) {
        lease.labels_mut().insert(SERVICE_LABEL.to_owned(), self.names.label.clone());
        lease.annotations_mut().insert(ANNOTATION.to_owned(), text.to_owned());
        lease.spec = Some(LeaseSpec { holder_identity, ..LeaseSpec::default() });
    }

    fn record(&self, node: u64, lease: &Lease) -> Result<Record, StoreError> {
        let parsed = record_text::parse(node, text(lease).unwrap_or_default().as_bytes());
        parsed.map_err(|error| error.at(format_args!("Lease {} of service `{}`", lease.name_any(), self.service)))
    }
}

fn text(lease: &Lease) -> Option<&str> {
    lease.annotations().get(ANNOTATION).map(String::as_str)
}
