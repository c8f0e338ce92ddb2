//! What a service does between two IDs. It pushes the generator's code and data out of the nearest caches.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const ACCOUNTS: u32 = 20_000;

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
    /// Works for `time` on average, and up to half more or less, so that threads don't fall into step. It reads no clock.
    pub fn run(&mut self, time: Duration) {
        let steps = time.div_duration_f64(*ONE_STEP) * (0.5 + self.random.f64()) + self.random.f64();
        (0..steps as u64).for_each(|_| self.step());
    }

    fn step(&mut self) {
        let text = self.accounts.get_mut(&self.random.u32(..ACCOUNTS)).unwrap();
        let balance: u32 = text.parse().unwrap();
        text.clear();
        write!(text, "{:08}", (balance + 1) % 100_000_000).unwrap();
        black_box(text);
    }
}
