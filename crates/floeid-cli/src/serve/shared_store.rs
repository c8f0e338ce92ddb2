//! One store for every try at a claim, the renewals and the status page.
//!
//! A store bounds its own connections, even while its server stalls. A second store would double that bound, and a new
//! one for each try would have none.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Instant;

use floeid::Store;
use floeid::store::{Checkup, Record, Service, StoreError};

#[derive(Clone)]
pub struct SharedStore(Arc<Mutex<Box<dyn Store>>>);

/// Doesn't keep the store open, so its connection is closed in order as soon as the generator has released its node.
pub struct StoreHandle(Weak<Mutex<Box<dyn Store>>>);

impl StoreHandle {
    pub fn upgrade(&self) -> Option<SharedStore> {
        self.0.upgrade().map(SharedStore)
    }
}

impl SharedStore {
    pub fn new(store: Box<dyn Store>) -> Self {
        Self(Arc::new(Mutex::new(store)))
    }

    pub fn handle(&self) -> StoreHandle {
        StoreHandle(Arc::downgrade(&self.0))
    }

    /// Waits until no one else uses the store.
    pub fn with<T>(&self, work: impl FnOnce(&mut dyn Store) -> T) -> T {
        // The engine takes a store's panic for an unanswered call, and goes on using the store.
        work(self.0.lock().unwrap_or_else(PoisonError::into_inner).as_mut())
    }
}

// A method with a default that isn't passed on would silently turn off what the inner store does with it.
#[deny(clippy::missing_trait_methods)]
impl Store for SharedStore {
    fn pin_layout(&mut self, service: &Service, layout: &str, deadline: Instant) -> Result<String, StoreError> {
        self.with(|store| store.pin_layout(service, layout, deadline))
    }

    fn pinned_layout(&mut self, service: &Service, deadline: Instant) -> Result<Option<String>, StoreError> {
        self.with(|store| store.pinned_layout(service, deadline))
    }

    fn list(&mut self, service: &Service, deadline: Instant) -> Result<Vec<Record>, StoreError> {
        self.with(|store| store.list(service, deadline))
    }

    fn read(&mut self, service: &Service, node: u64, deadline: Instant) -> Result<Option<Record>, StoreError> {
        self.with(|store| store.read(service, node, deadline))
    }

    fn compare_and_set(
        &mut self,
        service: &Service,
        expected: Option<&Record>,
        new: &Record,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.with(|store| store.compare_and_set(service, expected, new, deadline))
    }

    fn clock_millis(&mut self, service: &Service, deadline: Instant) -> Result<Option<u64>, StoreError> {
        self.with(|store| store.clock_millis(service, deadline))
    }

    fn checkup(&mut self, service: &Service, deadline: Instant) -> Result<Checkup, StoreError> {
        self.with(|store| store.checkup(service, deadline))
    }

    fn replace_note(
        &mut self,
        service: &Service,
        expected: Option<&str>,
        new: &str,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.with(|store| store.replace_note(service, expected, new, deadline))
    }
}
