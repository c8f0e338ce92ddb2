//! A wrapper that passes on only the five methods which `Store` had in release 1. A generator on it is *blind*: it sees
//! no note and no incarnation, so it can't notice lost writes.

use std::time::Instant;

use floeid::store::{Record, Service, Store, StoreError};

pub struct Blind(pub Box<dyn Store>);

impl Store for Blind {
    fn pin_layout(&mut self, service: &Service, layout: &str, deadline: Instant) -> Result<String, StoreError> {
        self.0.pin_layout(service, layout, deadline)
    }

    fn list(&mut self, service: &Service, deadline: Instant) -> Result<Vec<Record>, StoreError> {
        self.0.list(service, deadline)
    }

    fn read(&mut self, service: &Service, node: u64, deadline: Instant) -> Result<Option<Record>, StoreError> {
        self.0.read(service, node, deadline)
    }

    fn compare_and_set(
        &mut self,
        service: &Service,
        old: Option<&Record>,
        new: &Record,
        by: Instant,
    ) -> Result<bool, StoreError> {
        self.0.compare_and_set(service, old, new, by)
    }

    fn clock_millis(&mut self, service: &Service, deadline: Instant) -> Result<Option<u64>, StoreError> {
        self.0.clock_millis(service, deadline)
    }
}
