//! A store that keeps its writes.

use super::*;

#[test]
fn a_claim_takes_the_lowest_node_whose_floor_has_passed_in_four_calls() {
    let store = Scripted::new();
    (0..1000).for_each(|node| store.put(node, node, T, false));
    store.put(700, 700, T - 1, true);
    assert_eq!((node(store.builder()), store.faults().calls), (Ok(700), 4));
    assert_eq!((store.until(700), store.record(700).unwrap().version()), (T + 10_000, 3));
    assert_eq!(node(store.builder()), Ok(1000));
    assert_ne!(store.record(700).unwrap().token(), store.record(1000).unwrap().token());
    assert_eq!(node(store.builder().nodes(1010..=1020)), Ok(1010));
}

#[test]
fn a_claim_waits_before_writing_for_a_floor_within_two_leases() {
    let store = Scripted::new();
    store.put(0, 1, T + 19_999, true);
    store.put(1, 2, T + 3000, true);
    assert_eq!((node(store.builder().nodes(0..=0)), slept()), (Ok(0), secs(20)));
    assert_eq!(store.until(0), T + 30_000);

    store.put(0, 1, T + 40_000, true);
    assert_eq!((node(store.builder().nodes(0..=0)), slept()), (Err(StoreErrorKind::PoolFull), Duration::ZERO));
    assert_eq!(node(store.builder().nodes(0..=0).lease(secs(11))), Ok(0));
}

#[test]
fn a_pool_of_live_holders_is_refused_as_soon_as_they_renew() {
    let store = Scripted::new();
    store.put(0, 77, T + 10_000, true);
    store.faults().renewing = Some(0);
    let error = claim(store.builder().nodes(0..=0)).err().unwrap();
    assert!(error.to_string().contains("no free node in 0 to 0 (the earliest is reserved until 2027-01-15T08:00:10"));
    assert_eq!(slept(), Duration::from_millis(200));
}

#[test]
fn a_claim_passes_over_a_busy_node_but_not_for_ever() {
    let store = Scripted::new();
    store.faults().writes = vec![Write::Busy; 2];
    assert!((1..512).contains(&node(store.builder()).unwrap()));
    let store = Scripted::new();
    store.faults().writes = vec![Write::Busy; 1001];
    assert_eq!(node(store.builder()), Err(StoreErrorKind::PoolFull));
    assert_eq!(store.faults().writes.len(), 1);
}

#[test]
fn a_claimant_that_loses_a_race_picks_at_random_in_the_lower_half_without_listing_again() {
    let store = Scripted::new();
    let mut nodes = Vec::from_iter((0..20).map(|_| {
        *store.faults() = Faults { writes: vec![Write::Busy], ..Faults::default() };
        let node = node(store.builder()).unwrap();
        assert_eq!(store.faults().calls, 5, "one more than a lone claim");
        node
    }));
    nodes.sort_unstable();
    assert!(nodes[0] < 128 && (384..512).contains(&nodes[19]), "{nodes:?}");
}

#[test]
fn a_first_claim_outlasts_slow_answers_but_not_a_silent_store() {
    let store = Scripted::new();
    store.faults().writes = vec![Write::Slow; 3];
    assert_eq!(node(store.builder()), Ok(0));
    store.faults().writes = vec![Write::Slow; 100];
    assert_eq!((node(store.builder()), store.faults().writes.len()), (Err(StoreErrorKind::Unavailable), 93));
    store.faults().writes = vec![Write::Fails; 2];
    assert_eq!((node(store.builder()), store.faults().writes.len()), (Err(StoreErrorKind::Unavailable), 1));
}

#[test]
fn a_panic_after_a_write_is_a_lost_acknowledgement() {
    let store = Scripted::new();
    store.faults().writes = vec![Write::PanicsAfterwards];
    let (ids, mut lease) = claim(store.builder().nodes(0..=0)).unwrap();
    store.faults().writes = vec![Write::PanicsAfterwards];
    script::pass(secs(4));
    assert_eq!((lease.keep(), ids.status().node(), store.until(0)), (Ok(()), Some(0), T + 14_000));
    store.faults().writes = vec![Write::PanicsAfterwards];
    assert_eq!((lease.release(), store.record(0).unwrap().holder()), (Ok(()), None));
}

#[test]
fn borrowing_nearly_the_whole_lease_reserves_further_instead_of_renewing_all_the_time() {
    let store = Scripted::new();
    let (_, lease) = claim(store.builder().borrow(Duration::from_millis(9990))).unwrap();
    assert_eq!((store.until(0), lease.pace.renew), (T + 12_990, secs(1)));
}

#[test]
fn a_lost_acknowledgement_is_recognised_and_written_again() {
    let store = Scripted::new();
    store.faults().writes = vec![Write::AcknowledgementLost];
    let (ids, mut lease) = claim(store.builder()).unwrap();
    assert_eq!(store.record(0).unwrap().version(), 2);

    script::pass(secs(11));
    store.faults().writes = vec![Write::AcknowledgementLost; 3];
    assert!(lease.keep().is_err());
    assert_eq!(ids.try_next_id(), Err(Error::LeaseExpired), "only an acknowledged write raises the ceiling");
    lease.keep().unwrap();
    assert_eq!(ids.layout().decode(ids.try_next_id().unwrap()).node(), 0);
}

#[test]
fn a_renewal_that_fails_keeps_the_node_and_gives_the_cause() {
    let store = Scripted::new();
    let (ids, mut lease) = claim(store.builder()).unwrap();
    for (fault, cause) in [(Write::Busy, "is busy"), (Write::Fails, "no answer")] {
        store.faults().writes = vec![fault];
        assert!(lease.keep().unwrap_err().to_string().contains(cause));
        assert_eq!(ids.status().node(), Some(0));
    }
    script::pass(secs(10));
    ids.try_next_id().unwrap();
    script::pass(Duration::from_millis(1));
    assert_eq!(ids.try_next_id(), Err(Error::LeaseExpired));
}

#[test]
fn a_copy_of_the_process_that_renews_first_takes_the_node() {
    let store = Scripted::new();
    store.faults().writes = vec![Write::AcknowledgementLost];
    let (ids, mut lease) = claim(store.builder()).unwrap();
    store.put(0, store.record(0).unwrap().token(), T + 13_000, true);
    lease.keep().unwrap();
    assert_eq!((ids.status().node(), store.until(0)), (Some(1), T + 13_000));
}

#[test]
fn a_lost_node_issues_nothing_while_the_pool_is_full() {
    let store = Scripted::new();
    let (ids, mut lease) = claim(store.builder().nodes(0..=0)).unwrap();
    store.put(0, 1, T + 20_000, true);
    assert_eq!(lease.keep().unwrap_err().kind(), StoreErrorKind::PoolFull);
    assert_eq!((ids.try_next_id(), ids.status().node()), (Err(Error::LeaseExpired), None));
    lease.release().unwrap();
    assert_eq!(store.until(0), T + 20_000);
}

#[test]
fn a_release_keeps_the_floor_or_the_end_of_the_last_tick_used() {
    let store = Scripted::new();
    let builder = || store.builder().layout(Layout::SONYFLAKE);
    store.put(0, 1, T - 11, false);
    claim(builder()).unwrap().1.release().unwrap();
    assert_eq!(store.until(0), T - 11);

    let (ids, mut lease) = claim(builder()).unwrap();
    ids.try_next_id().unwrap();
    script::pass(secs(1));
    lease.release().unwrap();
    assert_eq!((store.until(0), store.record(0).unwrap().holder()), (T + 9, None));
}

#[test]
fn a_clock_that_falls_before_the_epoch_during_a_claim_still_reserves_the_first_tick() {
    let store = Scripted::new();
    let (_, lease) = store.builder().assemble().unwrap();
    script::with(|machine| machine.wall = secs(1));
    lease.unwrap().claim_first().unwrap();
    assert_eq!(store.until(0), Layout::DEFAULT.epoch_millis());
}

#[test]
fn a_clock_over_ten_seconds_from_the_stores_writes_nothing() {
    let store = Scripted::new();
    for (clock, outcome) in [
        (T + 10_001, Err(StoreErrorKind::ClockSkew)),
        (T - 10_001, Err(StoreErrorKind::ClockSkew)),
        (T + 10_000, Ok(0)),
    ] {
        store.faults().clock = Some(clock);
        assert_eq!(node(store.builder()), outcome);
    }
    store.faults().clock = Some(T + 60_000);
    let message = claim(store.builder()).err().unwrap().to_string();
    assert!(message.contains("08:00:00.000Z and the store's 2027-01-15T08:01:00.000Z, over 10 s apart"), "{message}");
}

#[test]
fn without_a_store_clock_a_jump_is_believed_once_it_has_lasted() {
    const DAY: u64 = 86_400;
    let store = Scripted::new();
    let (_, mut lease) = claim(store.builder().lease(secs(60))).unwrap();
    let mut jump_and_keep = |jump: i64, then: u64| {
        script::with(|machine| machine.wall = Duration::from_millis((machine.wall.as_millis() as i64 + jump) as u64));
        script::pass(secs(then));
        lease.keep().map_err(|error| error.to_string())
    };
    assert_eq!(jump_and_keep(0, 365 * DAY), Ok(()), "sleep counts as uptime");
    assert_eq!(jump_and_keep(10_000, 1), Ok(()));
    assert_eq!(jump_and_keep(-3_600_000, 1), Ok(()));
    assert_eq!(jump_and_keep(3_600_000, 1), Ok(()), "undoing a step back is no jump");
    for jump in [10_001, 30_000 * DAY as i64] {
        assert!(jump_and_keep(jump, 1).unwrap_err().contains(&format!("jumped {} s ahead", jump / 1000)));
        assert!(jump_and_keep(0, 9).is_err());
        assert_eq!(jump_and_keep(0, 1), Ok(()));
    }
    assert!(jump_and_keep(30_000 * DAY as i64 + 1, 1).is_err());
    assert!(jump_and_keep(0, DAY).unwrap_err().contains("more than 30 days"));
}

#[test]
fn an_answer_that_is_read_late_is_not_taken_for_a_wrong_clock() {
    let store = Scripted::server();
    store.faults().answer_delay = secs(13);
    assert_eq!(node(store.builder().lease(secs(60))), Ok(0));
    store.faults().clock = Some(now() - 11_000);
    assert_eq!(node(store.builder().lease(secs(60))), Err(StoreErrorKind::ClockSkew));
}
