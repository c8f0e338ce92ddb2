//! The checks of records, the layout and the clock.

use super::Check;
use super::rig::{Outcome, Rig, expect, race, soon};
use crate::clock::millis;
use crate::store::{Holder, Record, Service};

pub(super) const CHECKS: [Check; 7] = [
    ("an unused service is empty", an_unused_service_is_empty),
    ("records come back as they were written", records_come_back),
    ("a write needs both the version and the token", a_write_needs_both),
    ("of racing writers exactly one wins", one_writer_wins),
    ("a service keeps its first layout", the_first_layout_stays),
    ("services are kept apart", services_are_apart),
    ("the clock is in Unix milliseconds", the_clock_is_in_millis),
];

fn record(version: u64, token: u64) -> Record {
    Record::new(3, version, token, 1_800_000_000_000 + version, Some(Holder::new("web-1", "192.0.2.1", 4711)))
}

fn an_unused_service_is_empty(Rig { open, service }: &Rig) -> Outcome {
    let mut store = open();
    expect("listing", store.list(service, soon())?, Vec::new())?;
    expect("reading", store.read(service, 3, soon())?, None)?;
    let is_written = store.compare_and_set(service, Some(&record(1, 1)), &record(2, 1), soon())?;
    expect("replacing a record that isn't there", is_written, false)
}

fn records_come_back(Rig { open, service }: &Rig) -> Outcome {
    let (mut store, mut other) = (open(), open());
    let most = i64::MAX as u64;
    // The smallest values, empty texts, characters that a store may have to escape, and the largest values.
    let records = vec![
        Record::new(0, 0, 0, 0, None),
        Record::new(1, 1, 1, 1, Some(Holder::new("", "", 0))),
        Record::new(10, 1, 1, 1, Some(Holder::new(r#"';--"\%$1?"#, "fe80::1%eth0", 1))),
        Record::new(most, most, most, most, Some(Holder::new(&"h".repeat(300), &"i".repeat(300), u32::MAX))),
    ];
    store.pin_layout(service, "a layout is no record", soon())?;
    for record in &records {
        expect("a first write", store.compare_and_set(service, None, record, soon())?, true)?;
        expect("reading", other.read(service, record.node(), soon())?.as_ref(), Some(record))?;
    }
    let mut listed = other.list(service, soon())?;
    listed.sort_by_key(Record::node);
    expect("listing", listed, records)
}

fn a_write_needs_both(Rig { open, service }: &Rig) -> Outcome {
    // A store that compares tokens as floating-point numbers would take `TOKEN + 1` for this one. A store that compares
    // only the start of a text would do the same with `TOKEN / 10`.
    const TOKEN: u64 = 1 << 62;
    let mut store = open();
    let first = record(1, TOKEN);
    let released = Record::new(3, 2, TOKEN, 5, None);
    expect("a first write", store.compare_and_set(service, None, &first, soon())?, true)?;
    for stale in [None, Some(record(2, TOKEN)), Some(record(1, TOKEN + 1)), Some(record(1, TOKEN / 10))] {
        let is_written = store.compare_and_set(service, stale.as_ref(), &record(9, 9), soon())?;
        expect(&format!("a write that expected {stale:?}"), is_written, false)?;
        expect("reading after it", store.read(service, 3, soon())?.as_ref(), Some(&first))?;
    }
    expect("a release", store.compare_and_set(service, Some(&first), &released, soon())?, true)?;
    expect("the same write again", store.compare_and_set(service, Some(&first), &released, soon())?, false)?;
    expect("reading after it", store.read(service, 3, soon())?, Some(released))
}

fn one_writer_wins(rig: &Rig) -> Outcome {
    let service = &rig.service;
    let mut racers = rig.racers();
    let mut old = None;
    for version in 1..=10 {
        let winners = race(&mut racers, |store, token| {
            let new = record(version, token);
            Ok(store.compare_and_set(service, old.as_ref(), &new, soon())?.then_some(new))
        })?;
        old = racers[0].read(service, 3, soon())?;
        expect("counting the winners", winners.iter().flatten().count(), 1)?;
        expect("reading", old.as_ref(), winners.iter().flatten().next())?;
    }
    Ok(())
}

fn the_first_layout_stays(rig: &Rig) -> Outcome {
    let service = &rig.service;
    let pinned =
        race(&mut rig.racers(), |store, number| store.pin_layout(service, &format!("layout={number}"), soon()))?;
    let late = (rig.open)().pin_layout(service, "late", soon())?;
    expect("whether a racer's layout was kept", late.starts_with("layout="), true)?;
    expect("racing to pin a layout", &pinned, &vec![late; pinned.len()])
}

fn services_are_apart(Rig { open, service }: &Rig) -> Outcome {
    let mut store = open();
    // These names are easy to mix up. `_` is a wildcard in SQL, some systems refuse or replace punctuation, and some
    // cut long names short.
    let longest = format!("{service:x<63}");
    let alike =
        [service.to_string(), service.as_str().replace('_', "-"), format!("{service}.3"), format!("{service}..-_")];
    let names = alike.into_iter().chain([format!("{longest}a"), format!("{longest}.")]);
    let services = names.map(|name| name.parse()).collect::<Result<Vec<Service>, _>>()?;
    for (service, token) in services.iter().zip(0..) {
        expect("pinning a layout", store.pin_layout(service, &token.to_string(), soon())?, token.to_string())?;
        expect("a first write", store.compare_and_set(service, None, &record(1, token), soon())?, true)?;
    }
    for (service, token) in services.iter().zip(0..) {
        expect(&format!("listing {service}"), store.list(service, soon())?, vec![record(1, token)])?;
    }
    Ok(())
}

fn the_clock_is_in_millis(Rig { open, service }: &Rig) -> Outcome {
    let mut store = open();
    let clocks = [store.checkup(service, soon())?.clock_millis(), store.clock_millis(service, soon())?];
    expect("asking twice whether it has a clock", clocks[0].is_some(), clocks[1].is_some())?;
    let now = millis(crate::sys::wall());
    match clocks.into_iter().flatten().find(|clock| clock.abs_diff(now) > 60_000) {
        Some(clock) => Err(format!("it reads {clock}, and this host's reads {now}").into()),
        None => Ok(()),
    }
}
