//! A store that keeps its writes, and clocks that do anything. In some schedules the store also restarts, so that the
//! rules for lost writes run where they must do no harm.

use std::time::Duration;

use super::faulty_store::Server;
use super::{
    Host, SCHEDULES, World, builder, close, crash, is_running, issue, keep, pick, roll, simulate, start, world,
};
use crate::Layout;

const HOSTS: u64 = 3;
const UNIT: u64 = 1000;
/// Clocks stay within so few ticks that holders keep meeting each other's.
const SPAN: u64 = 14 * UNIT;

#[test]
fn no_schedule_repeats_an_id() {
    let tally = simulate(create, 80, step);
    assert!(tally.ids > 5 * SCHEDULES, "{tally:?}");
    assert!(tally.switches.min(tally.lost_acknowledgements).min(tally.late_writes) > SCHEDULES / 50, "{tally:?}");
}

fn create() -> World {
    let fields = Layout::builder().node_bits(pick(&[0, 1])).sequence_bits(pick(&[0, 1]));
    let layout = fields.epoch_millis(0).unit(Duration::from_millis(UNIT)).build().unwrap();
    // It has no clock, so that the skew check holds back none of the wrong ones.
    let server = Server { incarnation: (roll(5) == 0).then_some(0), ..Server::default() };
    World { layout, server, hosts: (0..HOSTS).map(|_| Host::at(roll(SPAN))).collect(), ..World::default() }
}

fn step() {
    let host = roll(HOSTS) as usize;
    let time = world(|world| world.hosts[host].time.clone());
    match roll(16) {
        0..=2 => time.set(roll(SPAN)),
        3..=4 => time.advance(Duration::from_millis(roll(2 * UNIT))),
        5 if roll(3) == 0 => world(|world| world.server.incarnation.iter_mut().for_each(|number| *number += 1)),
        5 => world(World::land_a_late_write),
        _ if !is_running(host) => {
            let tolerance = Duration::from_millis(pick(&[0, SPAN]));
            start(host, builder(host, 3 * UNIT + 1, pick(&[0, UNIT])).tolerance(tolerance));
        }
        6..=8 => keep(host),
        9 => close(host),
        10 => crash(host),
        _ => issue(host, 1 + roll(4)),
    }
}
