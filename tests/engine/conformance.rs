//! The published conformance suite must notice the mistakes that a new store is likely to make.

use std::time::Instant;

use floeid::FileStore;
use floeid::store::{Record, Service, Store, StoreError, conformance};

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    IgnoresTheToken,
    ChecksAndWritesApart,
    CutsNames,
    CountsSeconds,
}

struct Flawed(FileStore, Flaw);

impl Flawed {
    fn name(&self, service: &Service) -> Service {
        let longest = if self.1 == Flaw::CutsNames { 63 } else { 64 };
        format!("{:.longest$}", service.as_str()).parse().unwrap()
    }
}

impl Store for Flawed {
    fn pin_layout(&mut self, service: &Service, layout: &str, by: Instant) -> Result<String, StoreError> {
        self.0.pin_layout(&self.name(service), layout, by)
    }

    fn list(&mut self, service: &Service, by: Instant) -> Result<Vec<Record>, StoreError> {
        self.0.list(&self.name(service), by)
    }

    fn read(&mut self, service: &Service, node: u64, by: Instant) -> Result<Option<Record>, StoreError> {
        self.0.read(&self.name(service), node, by)
    }

    fn compare_and_set(
        &mut self,
        service: &Service,
        old: Option<&Record>,
        new: &Record,
        by: Instant,
    ) -> Result<bool, StoreError> {
        let (service, found) = (self.name(service), self.read(service, new.node(), by)?);
        match self.1 {
            Flaw::IgnoresTheToken if found.as_ref().map(Record::version) == old.map(Record::version) => {
                self.0.compare_and_set(&service, found.as_ref(), new, by)
            }
            Flaw::ChecksAndWritesApart if found.as_ref() == old => {
                std::thread::sleep(super::ms(20));
                self.0.compare_and_set(&service, old, new, by).map(|_| true)
            }
            _ => self.0.compare_and_set(&service, old, new, by),
        }
    }

    fn clock_millis(&mut self, _: &Service, _: Instant) -> Result<Option<u64>, StoreError> {
        Ok((self.1 == Flaw::CountsSeconds).then(|| super::now_millis() / 1000))
    }
}

#[test]
fn each_flaw_breaks_its_rule_and_a_store_without_notes_passes() {
    let folder = tempfile::tempdir().unwrap();
    let check =
        |flaw| conformance::check(|| Flawed(FileStore::new(&folder), flaw)).map_err(|failure| failure.to_string());
    assert_eq!(check(Flaw::None), Ok(()));
    for (flaw, rule) in [
        (Flaw::IgnoresTheToken, "the version and the token"),
        (Flaw::ChecksAndWritesApart, "exactly one wins"),
        (Flaw::CutsNames, "kept apart"),
        (Flaw::CountsSeconds, "Unix milliseconds"),
    ] {
        let failure = check(flaw).unwrap_err();
        assert!(failure.contains(rule), "{failure}");
    }
}

#[test]
fn the_memory_store_passes() {
    let store = floeid::store::MemoryStore::new();
    conformance::check(|| store.clone()).unwrap();
}
