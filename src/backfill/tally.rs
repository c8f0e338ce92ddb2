//! Numbering the rows of each tick, in bounded memory.
//!
//! Two rows of one tick need different numbers, but the numbers needn't be consecutive. So once there are too many ticks
//! to give each a counter, ticks share counters. A shared counter only rises, and so never gives one tick a number twice.

use std::collections::HashMap;

/// Up to this many ticks, each has its own counter, and no number is skipped.
const MAX_OWN_COUNTERS: usize = if cfg!(test) { 20 } else { 50_000 };
/// This many counters take 4 MB, and so mostly stay in the processor's cache. The number is a prime, so that times in
/// whole seconds or minutes are still spread over every counter.
const SHARED_COUNTERS: u64 = if cfg!(test) { 13 } else { 1_048_573 };

#[derive(Default)]
pub(super) struct Tally {
    /// One counter for each tick, until there are too many ticks. After that it is empty.
    own: HashMap<u64, u32>,
    /// The counters that ticks share. It is empty while `own` is in use.
    shared: Vec<u32>,
    highest: u32,
}

impl Tally {
    /// Counts a row, and returns a number that no earlier row of its tick got. `None` if the tick has no number left
    /// below `limit`.
    #[inline]
    pub fn count(&mut self, tick: u64, limit: u32) -> Option<u32> {
        if self.own.len() >= MAX_OWN_COUNTERS && !self.own.contains_key(&tick) {
            self.start_sharing();
        }
        let counter = match self.shared.get_mut(shared_index(tick)) {
            Some(counter) => counter,
            None => self.own.entry(tick).or_default(),
        };
        let number = *counter;
        if number >= limit {
            return None;
        }
        *counter += 1;
        self.highest = self.highest.max(*counter);
        Some(number)
    }

    /// The highest value of any counter. If a new tally counts the same rows in any order, every number is below this.
    pub fn highest(&self) -> u32 {
        self.highest
    }

    /// Each shared counter starts at the sum of its ticks' counts, and so above every number that those ticks were
    /// given.
    #[cold]
    fn start_sharing(&mut self) {
        self.shared = vec![0; SHARED_COUNTERS as usize];
        for (tick, count) in std::mem::take(&mut self.own) {
            let counter = &mut self.shared[shared_index(tick)];
            *counter = counter.saturating_add(count);
            self.highest = self.highest.max(*counter);
        }
    }
}

fn shared_index(tick: u64) -> usize {
    (tick % SHARED_COUNTERS) as usize
}

#[cfg(test)]
mod tests {
    use super::{HashMap, Tally};

    #[test]
    fn numbers_rise_within_a_tick_and_any_order_fits_the_first_count() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let distinct = rng.u64(1..60);
            let mut ticks = Vec::from_iter((0..rng.u8(..120)).map(|_| rng.u64(..distinct)));
            let (mut first, mut second, mut last) = (Tally::default(), Tally::default(), HashMap::new());
            ticks.iter().for_each(|&tick| _ = first.count(tick, u32::MAX));
            rng.shuffle(&mut ticks);
            for &tick in &ticks {
                let number = second.count(tick, first.highest()).unwrap();
                assert!(last.insert(tick, number) < Some(number));
            }
        }
    }
}
