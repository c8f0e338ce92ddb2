//! A stand-in for what a program does between two IDs. It pushes the generator's code and data out of the nearest
//! caches.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const ACCOUNTS: u32 = 20_000;

/// How long a step takes on this machine.
static ONE_STEP: LazyLock<Duration> = LazyLock::new(|| {
    const STEPS: u32 = 200_000;
    let mut work = Work::default();
    let start = Instant::now();
    (0..STEPS).for_each(|_| work.step());
    start.elapsed() / STEPS
});

/// One thread's accounts, of about 1 MB. A step looks one up, parses it, and writes it anew.
pub struct Work {
    accounts: BTreeMap<u32, String>,
    random: fastrand::Rng,
}

impl Default for Work {
    fn default() -> Self {
        let accounts = (0..ACCOUNTS).map(|number| (number, format!("{number:08}"))).collect();
        Self { accounts, random: fastrand::Rng::new() }
    }
}

impl Work {
    /// Works for `time` on average. Each run is up to half longer or shorter, so that threads don't settle into one
    /// rhythm. It counts steps, since reading a clock would bring the clock's code into the cache.
    pub fn run(&mut self, time: Duration) {
        let exact_steps = time.div_duration_f64(*ONE_STEP) * (0.5 + self.random.f64());
        // Rounding up or down at random keeps the average right, even for a time that is shorter than one step.
        let steps = (exact_steps + self.random.f64()) as u64;
        (0..steps).for_each(|_| self.step());
    }

    fn step(&mut self) {
        let text = self.accounts.get_mut(&self.random.u32(..ACCOUNTS)).unwrap();
        let balance: u32 = text.parse().unwrap();
        text.clear();
        write!(text, "{:08}", (balance + 1) % 100_000_000).unwrap();
        black_box(text);
    }
}
