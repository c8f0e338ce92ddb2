//! Counts of full ticks and backward steps, for `Status`. Only the slow path adds to them.

use std::sync::atomic::Ordering::Relaxed;

use crate::sys::real::AtomicU64;

/// Counts the ticks in which something happened, however many calls ran into it.
///
/// Relaxed throughout: these numbers guard no other memory.
#[derive(Default)]
pub(crate) struct TickCounter {
    first_uncounted: AtomicU64,
    count: AtomicU64,
}

impl TickCounter {
    /// Adds 1, unless `tick` or a later one has been counted.
    pub fn count(&self, tick: u64) {
        let move_past_tick = |first_uncounted| (tick >= first_uncounted).then_some(tick + 1);
        if self.first_uncounted.fetch_update(Relaxed, Relaxed, move_past_tick).is_ok() {
            self.count.fetch_add(1, Relaxed);
        }
    }

    pub fn get(&self) -> u64 {
        self.count.load(Relaxed)
    }
}
