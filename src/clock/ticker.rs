//! The thread behind [`Clock::ticker`](crate::Clock::ticker).

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, Thread};
use std::time::Duration;

use crate::sys::{self, AtomicU64, fork};

/// Published in place of a time while the thread is parked. It is never fresh, so calls go to the OS.
pub(super) const PARKED: u64 = u64::MAX;

const IDLE_MILLIS_BEFORE_PARKING: u32 = 100;

pub(super) struct Ticker {
    signals: Arc<Signals>,
    thread: Thread,
    generation: u64,
}

/// Relaxed throughout: each flag is the whole message, and `unpark` makes it visible to a thread that was parked.
/// Demand that comes just as the thread parks is not lost: the next call sees [`PARKED`] and wakes it.
#[derive(Default)]
struct Signals {
    demand: AtomicBool,
    stop: AtomicBool,
}

impl Ticker {
    pub fn start(published: &Arc<AtomicU64>) -> io::Result<Self> {
        let signals = Arc::<Signals>::default();
        let shared = (Arc::clone(published), Arc::clone(&signals));
        let thread = thread::Builder::new().name("floeid-ticker".into()).spawn(move || run(&shared.0, &shared.1))?;
        Ok(Self { signals, thread: thread.thread().clone(), generation: fork::generation() })
    }

    /// Keeps the thread running, or wakes it if it is parked.
    pub fn note_demand(&self, published: &AtomicU64, now: Duration) {
        self.signals.demand.store(true, Relaxed);
        // Waking can take milliseconds on a busy machine, so the waker publishes the first time itself. It does so
        // before it wakes the thread: afterwards, it might leave a time behind a thread that has parked again.
        if published.fetch_update(Relaxed, Relaxed, |time| (time == PARKED).then(|| super::millis(now))).is_ok() {
            self.thread.unpark();
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // A forked child has no such thread.
        if self.generation == fork::generation() {
            self.signals.stop.store(true, Relaxed);
            self.thread.unpark();
        }
    }
}

fn run(published: &AtomicU64, signals: &Signals) {
    let mut millis_left = 0;
    while !signals.stop.load(Relaxed) {
        if signals.demand.swap(false, Relaxed) {
            millis_left = IDLE_MILLIS_BEFORE_PARKING;
        }
        if millis_left == 0 {
            published.store(PARKED, Relaxed);
            thread::park();
        } else {
            millis_left -= 1;
            let now = sys::wall();
            published.store(super::millis(now), Relaxed);
            sys::sleep(Duration::from_nanos((1_000_000 - now.subsec_nanos() % 1_000_000).into()));
        }
    }
}
