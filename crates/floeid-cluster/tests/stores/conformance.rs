//! What the `Store` trait asks of every store.

use std::sync::Barrier;

use floeid::store::{Holder, Record, StoreErrorKind};

use crate::fixture::{assert_says, now_millis, record, soon};
use crate::support::{Backend, Site};

on_backends!(
    [files: Files, sqlite: Sqlite, zookeeper: ZooKeeper, postgres: Postgres, mysql: MySql],
    [
        an_unused_service_is_empty,
        records_come_back_as_written,
        a_write_needs_the_version_and_the_token,
        racing_writers_lose_no_update,
        racing_pins_agree,
        services_are_apart,
        a_note_is_replaced_only_if_it_is_the_expected_one,
        racing_notes_have_one_winner,
        the_clock_is_the_servers,
        a_damaged_record_is_an_error,
        an_emptied_record_is_an_error,
        a_newer_record_is_an_error,
        works_inside_a_runtime,
    ]
);

fn an_unused_service_is_empty(site: Site) {
    let (mut store, service) = site.open();
    assert_eq!(store.list(&service, soon()), Ok(Vec::new()));
    assert_eq!(store.read(&service, 0, soon()), Ok(None));
    assert_eq!(site.folder.path().read_dir().unwrap().count(), 0, "reading created something");
    assert_eq!(store.compare_and_set(&service, Some(&record(0, 1, 1)), &record(0, 2, 1), soon()), Ok(false));
}

fn records_come_back_as_written(site: Site) {
    let (mut store, service) = site.open();
    let most = i64::MAX as u64;
    let records = [
        Record::new(0, 0, 0, 0, None),
        Record::new(1, 1, 1, 1, Some(Holder::new("", "", 0))),
        Record::new(10, 1, 1, 1, Some(Holder::new(r#"';--"\%$1?"#, "fe80::1%eth0", 1))),
        Record::new(most, most, most, most, Some(Holder::new(&"h".repeat(300), &"i".repeat(300), u32::MAX))),
    ];
    store.pin_layout(&service, "a layout is no record", soon()).unwrap();
    for record in &records {
        assert_eq!(store.compare_and_set(&service, None, record, soon()), Ok(true));
    }
    let (mut other, _) = site.open();
    let mut listed = other.list(&service, soon()).unwrap();
    listed.sort_by_key(Record::node);
    assert_eq!(listed, records);
    for record in records {
        assert_eq!(other.read(&service, record.node(), soon()), Ok(Some(record)));
    }
}

fn a_write_needs_the_version_and_the_token(site: Site) {
    let (mut store, service) = site.open();
    let (first, released) = (record(3, 1, 77), Record::new(3, 2, 77, 5, None));
    assert_eq!(store.compare_and_set(&service, None, &first, soon()), Ok(true));
    for stale in [None, Some(record(3, 2, 77)), Some(record(3, 1, 78))] {
        assert_eq!(store.compare_and_set(&service, stale.as_ref(), &record(3, 9, 9), soon()), Ok(false));
        assert_eq!(store.read(&service, 3, soon()), Ok(Some(first.clone())));
    }
    assert_eq!(store.compare_and_set(&service, Some(&first), &released, soon()), Ok(true));
    assert_eq!(store.compare_and_set(&service, Some(&first), &released, soon()), Ok(false));
    assert_eq!(store.read(&service, 3, soon()), Ok(Some(released)));
}

/// Runs `racer` on four threads that start together.
pub fn race<T: Send>(racer: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let (start, racer) = (&Barrier::new(4), &racer);
    std::thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|number| {
            scope.spawn(move || {
                start.wait();
                racer(number)
            })
        });
        threads.map(|thread| thread.join().unwrap()).into()
    })
}

fn racing_writers_lose_no_update(site: Site) {
    let all_have_read = Barrier::new(4);
    let won = race(|token| {
        let (mut store, service) = site.open();
        let rounds = (0..10).map(|_| {
            let old = store.read(&service, 0, soon());
            all_have_read.wait();
            let written = old.and_then(|old| {
                let new = record(0, old.as_ref().map_or(0, Record::version) + 1, token);
                Ok(store.compare_and_set(&service, old.as_ref(), &new, soon())?.then_some(new.version()))
            });
            all_have_read.wait();
            written
        });
        rounds.collect::<Vec<_>>()
    });
    let mut versions: Vec<u64> = won.into_iter().flatten().filter_map(Result::unwrap).collect();
    versions.sort_unstable();
    assert_eq!(versions, Vec::from_iter(1..=10), "each round has exactly one winner");
}

pub fn racing_pins_agree(site: Site) {
    let pinned = race(|number| {
        let (mut store, service) = site.open();
        store.pin_layout(&service, &format!("layout={number}"), soon()).unwrap()
    });
    assert!(pinned[0].starts_with("layout=") && pinned.iter().all(|layout| *layout == pinned[0]), "{pinned:?}");
    let (mut store, service) = site.open();
    assert_eq!(store.pin_layout(&service, "late", soon()).unwrap(), pinned[0]);
}

fn services_are_apart(site: Site) {
    let (mut store, service) = site.open();
    // `_` is SQL's wildcard.
    let alike = site.service.replace('_', "-").parse().unwrap();
    for (service, token) in [(&service, 1), (&alike, 2)] {
        assert_eq!(store.pin_layout(service, &token.to_string(), soon()), Ok(token.to_string()));
        assert_eq!(store.compare_and_set(service, None, &record(0, 1, token), soon()), Ok(true));
    }
    assert_eq!(store.list(&service, soon()), Ok(vec![record(0, 1, 1)]));
    assert_eq!(store.list(&alike, soon()), Ok(vec![record(0, 1, 2)]));
}

fn a_note_is_replaced_only_if_it_is_the_expected_one(site: Site) {
    let ((mut store, service), (mut other, _)) = (site.open(), site.open());
    let mut note = || other.checkup(&service, soon()).unwrap().note().map(str::to_owned);
    assert!(store.checkup(&service, soon()).unwrap().keeps_notes());
    assert_eq!(store.replace_note(&service, Some("first"), "second", soon()), Ok(false));
    assert_eq!(note(), None);

    assert_eq!(store.replace_note(&service, None, "first", soon()), Ok(true));
    for stale in [None, Some("First"), Some("first "), Some("")] {
        assert_eq!(store.replace_note(&service, stale, "second", soon()), Ok(false), "{stale:?}");
    }
    assert_eq!(store.replace_note(&service, Some("first"), "first", soon()), Ok(true));
    assert_eq!(note().as_deref(), Some("first"));

    let longest: String = ('!'..='~').chain([' ']).cycle().take(2000).collect();
    assert_eq!(store.replace_note(&service, Some("first"), &longest, soon()), Ok(true));
    assert_eq!(note().as_ref(), Some(&longest));
    assert_eq!(store.replace_note(&service, Some(&longest), "third", soon()), Ok(true));

    assert_eq!(store.list(&service, soon()), Ok(Vec::new()), "a note is no record");
    assert_eq!(store.pin_layout(&service, "layout", soon()).unwrap(), "layout");
    let neighbour = format!("{service}2").parse().unwrap();
    assert_eq!(store.checkup(&neighbour, soon()).unwrap().note(), None);
}

fn racing_notes_have_one_winner(site: Site) {
    let mut expected = None;
    for round in 0..3 {
        let winners = race(|number| {
            let ((mut store, service), new) = (site.open(), format!("round {round}, racer {number}"));
            store.replace_note(&service, expected.as_deref(), &new, soon()).unwrap().then_some(new)
        });
        let (mut store, service) = site.open();
        expected = store.checkup(&service, soon()).unwrap().note().map(str::to_owned);
        assert_eq!(Vec::from_iter(winners.into_iter().flatten()), [expected.clone().unwrap()]);
    }
}

fn the_clock_is_the_servers(site: Site) {
    let (mut store, service) = site.open();
    for _ in 0..2 {
        let before = now_millis();
        let clock = store.checkup(&service, soon()).unwrap().clock_millis();
        assert!(store.clock_millis(&service, soon()).unwrap() >= clock);
        assert_eq!(clock.is_some(), site.backend.server().is_some());
        // ZooKeeper and PostgreSQL round.
        assert!(clock.is_none_or(|millis| (before - 1..=now_millis() + 1).contains(&millis)), "{clock:?}");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

fn a_damaged_record_is_an_error(site: Site) {
    let edit = |text: &str| text.replace("reserved_until=18", "reserved_until=17");
    assert_refused_after(&site, edit, "reserved_until_ms = -1", StoreErrorKind::Damaged, "then delete the record");
}

fn an_emptied_record_is_an_error(site: Site) {
    let assignment = if site.backend == Backend::Sqlite { "reserved_until_ms = ''" } else { "format_version = 0" };
    assert_refused_after(&site, |_| String::new(), assignment, StoreErrorKind::Damaged, "damaged");
}

fn a_newer_record_is_an_error(site: Site) {
    let edit = |text: &str| text.replace("floeid-lease 1", "floeid-lease 2");
    assert_refused_after(&site, edit, "format_version = 2", StoreErrorKind::NewerFormat, "upgrade floeid");
}

fn assert_refused_after(site: &Site, edit: fn(&str) -> String, assignment: &str, kind: StoreErrorKind, words: &str) {
    let (mut store, service) = site.open();
    assert_eq!(store.compare_and_set(&service, None, &record(0, 1, 1), soon()), Ok(true));
    site.tamper(edit, assignment);

    assert_ne!(store.compare_and_set(&service, None, &record(0, 1, 2), soon()), Ok(true));
    assert_eq!(store.list(&service, soon()).unwrap_err().kind(), kind);
    assert_eq!(store.read(&service, 0, soon()).unwrap_err().kind(), kind);
    let error = site.builder().build().unwrap_err();
    assert_eq!(error.store_error().map(|error| error.kind()), Some(kind), "{error}");
    assert_says(&error, words);
    assert_says(&error, &site.service);
}

fn works_inside_a_runtime(site: Site) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        drop(site.open());
        let ids = site.builder().build().unwrap();
        assert!(ids.next_id_async().await.unwrap() < ids.next_id().unwrap());
        let (mut store, service) = site.open();
        assert!(store.read(&service, 0, soon()).unwrap().unwrap().holder().is_some());
        drop(ids);
        assert!(store.read(&service, 0, soon()).unwrap().unwrap().holder().is_none());
    });
}
