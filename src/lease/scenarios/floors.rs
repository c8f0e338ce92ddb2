//! Keeping off the IDs of generators that don't use the store: `after`, and reserved nodes.

use super::*;
use crate::{Id, reserve_nodes, unreserve_nodes};

fn id_at(unix_millis: u64) -> Id {
    Layout::DEFAULT.compose(unix_millis, 1023, 4095).unwrap()
}

fn first_stamp(builder: GeneratorBuilder) -> u64 {
    Layout::DEFAULT.decode(claim(builder).unwrap().0.try_next_id().unwrap()).unix_millis()
}

impl Scripted {
    fn reserve(&self, nodes: std::ops::RangeInclusive<u64>, purpose: &str) -> Result<(), StoreErrorKind> {
        reserve_nodes(&mut self.clone(), &Service::default(), nodes, purpose).map_err(|error| error.kind())
    }

    fn unreserve(&self, nodes: std::ops::RangeInclusive<u64>, used_until: Option<u64>) -> usize {
        unreserve_nodes(&mut self.clone(), &Service::default(), nodes, used_until).unwrap().len()
    }
}

#[test]
fn after_holds_for_every_node_of_the_range_and_every_later_generator() {
    let store = Scripted::new();
    claim(store.builder().nodes(0..=9).after(id_at(T + 4000))).unwrap();
    assert_eq!((node(store.builder()), slept()), (Ok(10), Duration::ZERO));
    assert!(first_stamp(store.builder().nodes(0..=9).lease(Duration::from_millis(100))) > T + 4000);

    let (ids, _) = claim(store.builder().nodes(9..=9)).unwrap();
    script::with(|machine| machine.wall = Duration::from_millis(T + 4000));
    assert!(ids.try_next_id().is_err(), "a step back leads below the floor");
}

/// Release 1 reads only the record.
#[test]
fn a_claim_writes_its_floor_into_the_record() {
    let store = Scripted::new();
    claim(store.builder().lease(secs(1)).after(id_at(T + 4000))).unwrap();
    assert!(store.until(0) >= T + 4000, "the record ends before the floor");
}

#[test]
fn a_floor_hours_ahead_is_reached_by_borrowing_and_refused_without() {
    let (store, ahead) = (Scripted::new(), T + 10_440_000);
    let borrowing = || store.builder().borrow(secs(3 * 3600)).lease(secs(4 * 3600));
    assert_eq!([first_stamp(borrowing().after(id_at(ahead))), first_stamp(borrowing())], [ahead + 1; 2]);
    let error = claim(store.builder()).err().unwrap();
    assert!(error.to_string().contains("until 2027-01-15T10:54:00.001Z. Wait, or borrow"), "{error}");
}

#[test]
fn reserved_nodes_are_passed_over_and_the_halves_are_of_what_is_left() {
    let store = Scripted::server();
    assert_eq!([store.reserve(0..=999, " Größe 100% \n"), store.reserve(500..=1019, "Größe 100%")], [Ok(()); 2]);
    assert_eq!(store.record(0).unwrap().reserved_for().as_deref(), Some("Größe 100%"));
    assert_eq!(node(store.builder()), Ok(1020));
    store.restart();
    assert!((1022..=1023).contains(&node(store.builder()).unwrap()) && slept().is_zero());
    let error = claim(store.builder().nodes(0..=9)).err().unwrap();
    assert!(error.to_string().contains("0 to 9, of which 10 are set aside"), "{error}");
}

#[test]
fn a_node_in_use_is_not_reserved_and_nor_is_any_other() {
    let store = Scripted::new();
    store.reserve(9..=9, "another fleet").unwrap();
    for (node, until, held) in [(5, T, true), (6, T + 2000, false), (7, T + 1999, false), (8, T - 1, true)] {
        store.put(node, 1, until, held);
    }
    for nodes in [0..=5, 6..=8, 8..=9] {
        assert_eq!(store.reserve(nodes, "a fleet"), Err(StoreErrorKind::NodeInUse));
    }
    assert_eq!((store.record(0), store.until(8)), (None, T - 1));
    assert_eq!((store.reserve(7..=8, "a fleet"), slept()), (Ok(()), secs(2)));
}

#[test]
fn a_reservation_that_is_lost_in_a_failover_is_written_again() {
    let store = Scripted::server();
    node(store.builder()).unwrap();
    store.faults().writes = vec![Write::LostInAFailover];
    store.reserve(8..=9, "a fleet").unwrap();
    assert!((8..=9).all(|node| store.record(node).is_some_and(|record| record.is_reserved())));
}

#[test]
fn what_cannot_be_reserved_is_refused() {
    let store = Scripted::new();
    #[expect(clippy::reversed_empty_ranges)]
    let cases = [(1..=0, "a"), (0..=4096, "a"), (u64::MAX..=u64::MAX, "a"), (0..=0, " "), (0..=0, "a\nb")];
    for (nodes, purpose) in cases.into_iter().chain([(0..=0, &*"é".repeat(41))]) {
        assert_eq!(store.reserve(nodes, purpose), Err(StoreErrorKind::InvalidInput));
    }
    store.reserve(0..=4095, &"é".repeat(40)).unwrap();
    assert_eq!(store.record(4095).unwrap().reserved_for(), Some("é".repeat(40)));
}

#[test]
fn a_node_that_is_given_back_stays_above_all_its_ids() {
    let store = Scripted::new();
    store.put(2, 1, T - 1, false);
    store.reserve(0..=2, "a fleet").unwrap();
    store.put(3, 1, T + 5, true);
    assert_eq!((store.unreserve(0..=0, None), store.unreserve(1..=1, Some(T + 70_000))), (1, 1));
    script::with(|machine| machine.wall = Duration::from_millis(T - 60_000));
    assert_eq!(store.unreserve(0..=1023, None), 1);
    let until = [0, 1, 2, 3].map(|node| store.until(node));
    assert_eq!(until, [T + 10_000, T + 70_000, T - 1, T + 5]);
    assert_eq!(first_stamp(store.builder().nodes(0..=0)), T + 10_001);
}

#[test]
fn giving_back_waits_up_to_75_seconds_and_otherwise_changes_nothing() {
    let store = Scripted::new();
    store.reserve(0..=0, "a fleet").unwrap();
    slept();
    for used_until in [now() + 74_001, u64::MAX] {
        let refusal = unreserve_nodes(&mut store.clone(), &Service::default(), 0..=0, Some(used_until)).unwrap_err();
        assert_eq!((refusal.kind(), slept()), (StoreErrorKind::NodeInUse, Duration::ZERO));
        assert!(store.record(0).unwrap().is_reserved());
    }
    assert_eq!((store.unreserve(0..=0, Some(now() + 74_000)), slept()), (1, secs(75)));
    assert_eq!((store.unreserve(0..=0, None), slept()), (0, Duration::ZERO));
}

/// Format 1. Never edit this: every later release must open it.
#[test]
fn a_stored_reservation_opens_whole() {
    let store = Scripted::new();
    let holder = Holder::new("reserved:the%20Java%20fleet", "floor:1800000099000", 0);
    let record = Record::new(0, 1, 42, 253_402_300_799_999, Some(holder));
    assert!(store.0.clone().compare_and_set(&Service::default(), None, &record, Instant::now()).unwrap());
    assert_eq!(record.reserved_for().as_deref(), Some("the Java fleet"));
    script::pass(secs(60));
    assert_eq!((store.unreserve(0..=0, None), store.until(0)), (1, T + 99_000));
}
