//! A store like Redis: at any moment it is emptied, or restarts from a snapshot of any age.
//!
//! No write has to survive here, so this checks the rules without the condition of one loss at a time.

use super::faulty_store::History;
use super::lost_writes::{create_with, layout, step_with};
use super::{SCHEDULES, World, pick, roll, simulate, world};
use crate::store::MemoryStore;

#[test]
fn no_schedule_repeats_an_id() {
    let tally = simulate(create, 100, || step_with(forget));
    assert!(tally.ids > 10 * SCHEDULES && tally.losses > SCHEDULES, "{tally:?}");
    assert!(tally.losses_inside_a_call.min(tally.switches) > SCHEDULES / 10, "{tally:?}");
}

fn create() -> World {
    let history = History { states: Vec::new(), first_spare: u64::MAX, hosts_differ: false };
    let mut world = create_with(layout(pick(&[1, 2])), history);
    world.server.is_forgetful = true;
    world
}

fn forget() {
    // Seldom enough that periods of caution end, and nodes are claimed.
    if roll(2) == 0 {
        return;
    }
    world(|world| {
        let states = &world.server.history.as_ref().unwrap().states;
        match states.get(roll(2 * states.len() as u64 + 1) as usize) {
            Some(snapshot) => {
                world.server.store.restore(snapshot);
                world.fail_over();
            }
            None => world.server.store.restore(&MemoryStore::default()),
        }
        world.tally.losses += 1;
        world.tally.losses_inside_a_call += u64::from(world.depth > 0);
    });
}
