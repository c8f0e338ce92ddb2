//! A store in memory, for the tests that put the lease rules through more than a real store could bear: the loom
//! models, the simulation and thousands of claims. It is compiled against each of them, hence the `super` imports.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::{Record, Service, Store, StoreError};

/// Keeps one service. Clones share the records.
#[derive(Clone, Default)]
pub struct MemoryStore {
    layout: Arc<Mutex<Option<String>>>,
    records: Arc<Mutex<BTreeMap<u64, Record>>>,
}

impl Store for MemoryStore {
    fn pin_layout(&mut self, _: &Service, layout: &str, _: Instant) -> Result<String, StoreError> {
        Ok(self.layout.lock().unwrap().get_or_insert_with(|| layout.to_owned()).clone())
    }

    fn list(&mut self, _: &Service, _: Instant) -> Result<Vec<Record>, StoreError> {
        Ok(self.records.lock().unwrap().values().cloned().collect())
    }

    fn read(&mut self, _: &Service, node: u64, _: Instant) -> Result<Option<Record>, StoreError> {
        Ok(self.records.lock().unwrap().get(&node).cloned())
    }

    fn compare_and_set(
        &mut self,
        _: &Service,
        expected: Option<&Record>,
        new: &Record,
        _: Instant,
    ) -> Result<bool, StoreError> {
        let mut records = self.records.lock().unwrap();
        let identity = |record: &Record| (record.version(), record.token());
        let matches = records.get(&new.node()).map(identity) == expected.map(identity);
        if matches {
            records.insert(new.node(), new.clone());
        }
        Ok(matches)
    }

    fn clock_millis(&mut self, _: &Service, _: Instant) -> Result<Option<u64>, StoreError> {
        Ok(None)
    }
}
