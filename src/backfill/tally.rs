//! Numbering the rows of each tick, in bounded memory.
//!
//! Two rows of one tick need different numbers, but the numbers needn't be consecutive. So once there are too many ticks
//! to give each a counter, ticks share counters. A shared counter only rises, and so never gives one tick a number twice.

use std::collections::HashMap;

/// Up to this many ticks, each has its own counter, and no number is skipped.
const MAX_OWN_COUNTERS: usize = if cfg!(test) { 20 } else { 50_000 };
/// 4 MB of them, which mostly stay in the processor's cache. It is a prime, so that times in whole seconds or minutes still reach every counter.
const SHARED_COUNTERS: u64 = if cfg!(test) { 13 } else { 1_048_573 };

#[derive(Default)]
pub(super) struct Tally {
    own: HashMap<u64, u32>,
    /// Empty until it takes the place of `own`.
    shared: Vec<u32>,
    highest: u32,
}

impl Tally {
    /// Counts a row, and returns a number that no earlier row of its tick got. `None` if that would reach `limit`.
    #[inline]
    pub fn count(&mut self, tick: u64, limit: u32) -> Option<u32> {
        if self.own.len() >= MAX_OWN_COUNTERS && !self.own.contains_key(&tick) {
            self.start_sharing();
        }
        let counter = match self.shared.get_mut(place_of(tick)) {
            Some(counter) => counter,
            None => self.own.entry(tick).or_default(),
        };
        let number = Some(*counter).filter(|&number| number < limit)?;
        *counter += 1;
        self.highest = self.highest.max(*counter);
        Some(number)
    }

    /// The same rows, counted again in any order, all get numbers below this.
    pub fn highest(&self) -> u32 {
        self.highest
    }

    #[cold]
    fn start_sharing(&mut self) {
        self.shared = vec![0; SHARED_COUNTERS as usize];
        for (tick, count) in std::mem::take(&mut self.own) {
            let counter = &mut self.shared[place_of(tick)];
            *counter = counter.saturating_add(count);
            self.highest = self.highest.max(*counter);
        }
    }
}

fn place_of(tick: u64) -> usize {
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
