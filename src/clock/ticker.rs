//! The thread behind [`Clock::ticker`](crate::Clock::ticker).

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, Thread};
use std::time::Duration;

use super::published::{PARKED, Published};
use crate::sys::{self, fork};

/// After this many milliseconds the thread looks whether any call has come, and parks if none has.
const MILLIS_BETWEEN_LOOKS: u32 = 100;

pub(super) struct Ticker {
    /// Relaxed: the flag is the whole message, and `unpark` makes it visible to a thread that was parked.
    stop: Arc<AtomicBool>,
    thread: Thread,
    generation: u64,
}

impl Ticker {
    pub fn start(published: &Arc<Published>) -> io::Result<Self> {
        let stop = Arc::<AtomicBool>::default();
        let shared = (Arc::clone(published), Arc::clone(&stop));
        let thread = thread::Builder::new().name("floeid-ticker".into()).spawn(move || run(&shared.0, &shared.1))?;
        Ok(Self { stop, thread: thread.thread().clone(), generation: fork::generation() })
    }

    /// Wakes the thread if it is parked. Demand that comes just as it parks is not lost: the next call sees [`PARKED`].
    #[cold]
    pub fn wake(&self, published: &Published, now: Duration) {
        // Waking can take milliseconds on a busy machine, so the waker publishes the first time itself. It does so
        // before it wakes the thread: afterwards, it might leave a time behind a thread that has parked again.
        let first_time = |time| (time == PARKED).then(|| super::millis(now));
        if published.millis.fetch_update(Relaxed, Relaxed, first_time).is_ok() {
            self.thread.unpark();
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // A forked child has no such thread.
        if self.generation == fork::generation() {
            self.stop.store(true, Relaxed);
            self.thread.unpark();
        }
    }
}

fn run(published: &Published, stop: &AtomicBool) {
    let mut millis_left = 0;
    while !stop.load(Relaxed) {
        if millis_left == 0 && published.take_demand() {
            millis_left = MILLIS_BETWEEN_LOOKS;
        }
        if millis_left == 0 {
            published.millis.store(PARKED, Relaxed);
            thread::park();
        } else {
            millis_left -= 1;
            let now = sys::wall();
            published.millis.store(super::millis(now), Relaxed);
            sys::sleep(Duration::from_nanos((1_000_000 - now.subsec_nanos() % 1_000_000).into()));
        }
    }
}
