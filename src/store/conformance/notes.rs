//! The checks of the note and the incarnation, for stores that have them.

use super::Check;
use super::rig::{Outcome, Rig, expect, race, soon};

pub(super) const CHECKS: [Check; 3] = [
    ("a note is replaced only if it is the expected one", a_note_must_be_the_expected_one),
    ("of racing notes exactly one wins", one_note_wins),
    ("every client sees the same incarnation", the_incarnation_is_steady),
];

fn a_note_must_be_the_expected_one(Rig { open, service }: &Rig) -> Outcome {
    let (mut store, mut other) = (open(), open());
    if !store.checkup(service, soon())?.keeps_notes() {
        return Ok(());
    }
    // The longest note allowed, with every printable ASCII character in it.
    let longest: String = ('!'..='~').chain([' ']).cycle().take(2000).collect();
    let mut stored = None;
    // The near misses catch a store that takes an empty note for none, or that ignores letter case or trailing spaces.
    for (expected, new) in [
        (Some("first"), "second"),
        (Some(""), "second"),
        (None, "first"),
        (None, "second"),
        (Some("First"), "second"),
        (Some("first "), "second"),
        (Some(""), "second"),
        (Some("first"), "first"),
        (Some("first"), &longest),
        (Some(&longest), "third"),
    ] {
        let is_written = store.replace_note(service, expected, new, soon())?;
        expect(&format!("expecting {expected:?} where there was {stored:?}"), is_written, expected == stored)?;
        if is_written {
            stored = Some(new);
        }
        expect("another client's checkup", other.checkup(service, soon())?.note(), stored)?;
    }
    // The note must not show up as a record, as the layout, or in another service.
    expect("listing the records", store.list(service, soon())?, Vec::new())?;
    expect("pinning a layout", store.pin_layout(service, "layout", soon())?.as_str(), "layout")?;
    expect("another service's checkup", store.checkup(&format!("{service}2").parse()?, soon())?.note(), None)
}

fn one_note_wins(rig: &Rig) -> Outcome {
    let service = &rig.service;
    let mut racers = rig.racers();
    let mut old = racers[0].checkup(service, soon())?;
    if !old.keeps_notes() {
        return Ok(());
    }
    for round in 0..3 {
        let winners = race(&mut racers, |store, number| {
            let new = format!("round {round}, racer {number}");
            Ok(store.replace_note(service, old.note(), &new, soon())?.then_some(new))
        })?;
        old = racers[0].checkup(service, soon())?;
        expect("counting the winners", winners.iter().flatten().count(), 1)?;
        expect("a checkup", old.note(), winners.iter().flatten().next().map(String::as_str))?;
    }
    Ok(())
}

fn the_incarnation_is_steady(rig: &Rig) -> Outcome {
    let service = &rig.service;
    let mut store = (rig.open)();
    // A service's first write may change the incarnation, as it does in the SQL stores. So that write comes first.
    if store.checkup(service, soon())?.keeps_notes() {
        store.replace_note(service, None, "first", soon())?;
    }
    let first = store.checkup(service, soon())?;
    for later in race(&mut rig.racers(), |store, _| store.checkup(service, soon()))? {
        expect("a later checkup", later.incarnation(), first.incarnation())?;
    }
    Ok(())
}
