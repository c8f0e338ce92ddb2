//! Schedules with a loss that take too many coincidences for the random ones to find, played step by step.

use std::time::Instant;

use super::faulty_store::Server;
use super::lost_writes::{START, layout};
use super::{Host, World, builder, close, is_running, issue, keep, start, world};
use crate::store::{MemoryStore, Service, Store};

const LEASE: u64 = 4000;
/// The holder of a spare, a generator that will sweep, and a newcomer.
const HOLDER: usize = 0;
const SWEEPER: usize = 1;
const NEWCOMER: usize = 2;

/// Nodes 2 and 3 are spares. A server in a later incarnation than 0 has been a replica.
fn with_four_nodes(incarnation: u64) {
    fastrand::seed(1);
    let server = Server { clock: Some(START), incarnation: Some(incarnation), is_calm: true, ..Server::default() };
    let hosts = (0..4).map(|_| Host::at(START)).collect();
    world(|world| *world = World { layout: layout(2), server, hosts, ..World::default() });
}

/// The holder is on a spare, and its record has long expired.
fn with_a_sleeping_holder() {
    with_four_nodes(1);
    start(HOLDER, builder(HOLDER, LEASE, 0));
    world(|world| world.pass(12 * LEASE));
}

fn backup() -> MemoryStore {
    world(|world| world.server.store.backup())
}

fn fail_over_to(replica: &MemoryStore) {
    world(|world| {
        world.server.store.restore(replica);
        world.server.incarnation = world.server.incarnation.map(|number| number + 1);
    });
}

/// Newcomers take every spare that looks safe, and issue in the same tick as the holder.
fn newcomers_stay_off_the_holders_node() {
    for host in [NEWCOMER, NEWCOMER + 1] {
        start(host, builder(host, LEASE, 0));
    }
    let before = world(|world| world.tally.ids);
    issue(HOLDER, 1);
    assert_eq!(world(|world| world.tally.ids), before + 1);
    (SWEEPER..NEWCOMER + 2).for_each(|host| issue(host, 1));
    assert!(!is_running(NEWCOMER + 1), "a spare is left over, so none was contested");
}

#[test]
fn a_record_that_looks_long_expired_after_a_loss_is_not_swept() {
    with_a_sleeping_holder();
    let replica = backup();
    keep(HOLDER);
    fail_over_to(&replica);
    start(SWEEPER, builder(SWEEPER, LEASE, 0));
    keep(SWEEPER);
    let spare = world(|world| world.hosts[HOLDER].process.as_ref()?.ids.status().node()).unwrap();
    let record = backup().read(&Service::default(), spare, Instant::now()).unwrap().unwrap();
    assert!(record.holder().is_some(), "a running holder was swept");
    newcomers_stay_off_the_holders_node();
}

#[test]
fn a_newcomer_with_a_short_lease_keeps_off_a_lost_claim_with_a_long_one() {
    with_four_nodes(0);
    start(HOLDER, builder(HOLDER, 5 * LEASE, 0));
    close(HOLDER);
    let replica = backup();
    world(|world| world.pass(LEASE));
    start(HOLDER, builder(HOLDER, 5 * LEASE, 0));
    fail_over_to(&replica);

    for host in [NEWCOMER, NEWCOMER + 1] {
        start(host, builder(host, LEASE, 0));
        [HOLDER, host].into_iter().for_each(|host| issue(host, 1));
        world(|world| world.pass(2 * LEASE));
    }
    assert_eq!(world(|world| world.tally.ids), 4);
}

#[test]
fn a_sweep_that_lands_after_a_failover_frees_no_spare() {
    with_a_sleeping_holder();
    start(SWEEPER, builder(SWEEPER, LEASE, 0));
    let replica = backup();
    let spare = world(|world| world.hosts[HOLDER].process.as_ref()?.ids.status().node());
    world(|world| world.server.delayed_node = spare);
    keep(SWEEPER);
    world(|world| world.server.delayed_node = None);
    keep(HOLDER);

    fail_over_to(&replica);
    world(World::land_a_late_write);
    let landed = backup().read(&Service::default(), spare.unwrap(), Instant::now()).unwrap();
    assert_eq!((world(|world| world.tally.late_writes), landed.unwrap().version()), (1, 2));
    newcomers_stay_off_the_holders_node();
}
