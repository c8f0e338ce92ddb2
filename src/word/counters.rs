//! What an operator wants counted. Only the slow path comes here.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Counts the ticks in which something happened, however many calls ran into it.
///
/// Relaxed throughout: these numbers guard no other memory.
#[derive(Default)]
pub(crate) struct TickCounter {
    first_uncounted: AtomicU64,
    count: AtomicU64,
}

impl TickCounter {
    pub fn note(&self, tick: u64) {
        if self.first_uncounted.fetch_update(Relaxed, Relaxed, |first| (tick >= first).then_some(tick + 1)).is_ok() {
            self.count.fetch_add(1, Relaxed);
        }
    }

    pub fn get(&self) -> u64 {
        self.count.load(Relaxed)
    }
}
