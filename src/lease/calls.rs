//! Calls to the store, each with a deadline and with its panics caught.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crate::store::{Checkup, Record, Service, Store, StoreError, StoreErrorKind};

pub(super) const STORE_PANICKED: &str = "the store's code panicked";

pub(super) struct Calls {
    store: Box<dyn Store>,
    pub allowed: Duration,
    /// Whether a call has failed only after using up most of its time.
    pub timed_out: bool,
}

impl Calls {
    pub fn new(store: Box<dyn Store>, allowed: Duration) -> Self {
        Self { store, allowed, timed_out: false }
    }

    pub fn into_store(self) -> Box<dyn Store> {
        self.store
    }

    pub fn pin_layout(&mut self, service: &Service, layout: &str) -> Result<String, StoreError> {
        self.call(|store, deadline| store.pin_layout(service, layout, deadline))
    }

    pub fn list(&mut self, service: &Service) -> Result<Vec<Record>, StoreError> {
        self.call(|store, deadline| store.list(service, deadline))
    }

    pub fn read(&mut self, service: &Service, node: u64) -> Result<Option<Record>, StoreError> {
        self.call(|store, deadline| store.read(service, node, deadline))
    }

    pub fn compare_and_set(
        &mut self,
        service: &Service,
        old: Option<&Record>,
        new: &Record,
    ) -> Result<bool, StoreError> {
        self.call(|store, deadline| store.compare_and_set(service, old, new, deadline))
    }

    pub fn checkup(&mut self, service: &Service) -> Result<Checkup, StoreError> {
        self.call(|store, deadline| store.checkup(service, deadline))
    }

    pub fn replace_note(&mut self, service: &Service, old: Option<&str>, new: &str) -> Result<bool, StoreError> {
        self.call(|store, deadline| store.replace_note(service, old, new, deadline))
    }

    /// A panic counts as a call that got no answer: the store may have written before it panicked.
    fn call<T>(
        &mut self,
        call: impl FnOnce(&mut dyn Store, Instant) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let start = crate::sys::uptime();
        let deadline = Instant::now() + self.allowed;
        let outcome = catch_unwind(AssertUnwindSafe(|| call(self.store.as_mut(), deadline)))
            .unwrap_or_else(|_| Err(StoreError::new(StoreErrorKind::Unavailable, STORE_PANICKED)));
        self.timed_out |= outcome.is_err() && crate::sys::uptime() >= start + self.allowed / 2;
        outcome
    }
}
