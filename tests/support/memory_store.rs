//! A store in memory, for the tests that put the lease rules through more than a real store could bear: the loom
//! models, the simulation and thousands of claims. It is compiled against each of them, hence the `super` imports.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::{Checkup, Record, Service, Store, StoreError};

/// Keeps one service. Clones share the records.
#[derive(Clone, Default)]
pub struct MemoryStore {
    layout: Arc<Mutex<Option<String>>>,
    note: Arc<Mutex<Option<String>>>,
    records: Arc<Mutex<BTreeMap<u64, Record>>>,
}

#[allow(dead_code, reason = "only some of the tests lose writes")]
impl MemoryStore {
    /// A store of its own with the same contents.
    pub fn backup(&self) -> Self {
        let copy = Self::default();
        copy.restore(self);
        copy
    }

    pub fn restore(&self, backup: &Self) {
        self.layout.lock().unwrap().clone_from(&backup.layout.lock().unwrap());
        self.note.lock().unwrap().clone_from(&backup.note.lock().unwrap());
        self.records.lock().unwrap().clone_from(&backup.records.lock().unwrap());
    }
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

    fn checkup(&mut self, _: &Service, _: Instant) -> Result<Checkup, StoreError> {
        Ok(Checkup::new(None).with_note(self.note.lock().unwrap().clone()))
    }

    fn replace_note(&mut self, _: &Service, expected: Option<&str>, new: &str, _: Instant) -> Result<bool, StoreError> {
        let mut note = self.note.lock().unwrap();
        let matches = note.as_deref() == expected;
        if matches {
            *note = Some(new.to_owned());
        }
        Ok(matches)
    }
}
