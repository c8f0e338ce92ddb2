//! Keepers that decide for themselves when to renew, through failovers, cuts and frozen processes.
//!
//! The other simulations renew at random moments, which shows that no timing repeats an ID. This one runs the real
//! schedule, and so can also require that IDs flow again once the faults are over.

use std::time::Duration;

use super::faulty_store::History;
use super::lost_writes::{UNIT, create_with, layout, lose_writes};
use super::{World, builder, crash, is_running, issue, pick, roll, simulate_some, start, take_turn, world};
use crate::sys::script;

const HOSTS: usize = 3;
const LEASE: u64 = 6000;
/// Fewer than in the other simulations, as each schedule is far longer.
const SCHEDULES: u64 = 1000;

#[test]
fn no_id_repeats_and_ids_flow_once_the_faults_are_over() {
    let tally = simulate_some(SCHEDULES, create, step, || {
        (0..150).for_each(|_| step());
        recover();
    });
    assert!(tally.ids > 100 * SCHEDULES && tally.losses.min(tally.switches) > SCHEDULES, "{tally:?}");
}

fn create() -> World {
    // A spare stays unreleased after its holder has left it, so there must be plenty.
    create_with(layout(6), History { states: Vec::new(), first_spare: 32, hosts_differ: false })
}

fn step() {
    let host = roll(HOSTS as u64) as usize;
    match roll(40) {
        0 => lose_writes(),
        1 => world(World::land_a_late_write),
        2 => world(|world| world.hosts[host].is_cut_off ^= true),
        3 => world(|world| world.hosts[host].is_frozen ^= true),
        4 => crash(host),
        _ if !is_running(host) => start(host, builder(host, LEASE, pick(&[0, UNIT]))),
        _ => pass_one_tick(),
    }
}

/// In each process that isn't frozen, the keeper takes a turn and the program asks for an ID.
fn pass_one_tick() {
    world(|world| world.pass(UNIT));
    script::pass(Duration::from_millis(UNIT));
    for host in (0..HOSTS).filter(|&host| !world(|world| world.hosts[host].is_frozen)) {
        take_turn(host);
        issue(host, 1);
    }
}

/// Ends every fault. After one period of caution, every process must get an ID in every tick, for longer than a lease.
fn recover() {
    world(|world| {
        world.server.is_calm = true;
        world.hosts.iter_mut().for_each(|host| (host.is_cut_off, host.is_frozen) = (false, false));
    });
    let ticks_in_a_lease = LEASE / UNIT;
    (0..2 * ticks_in_a_lease).for_each(|_| pass_one_tick());

    let processes = (0..HOSTS).filter(|&host| is_running(host)).count() as u64;
    let before = world(|world| world.tally.ids);
    (0..2 * ticks_in_a_lease).for_each(|_| pass_one_tick());
    let (seed, after) = world(|world| (world.seed, world.tally.ids));
    assert_eq!(after - before, processes * 2 * ticks_in_a_lease, "seed {seed}: IDs didn't flow");
}
