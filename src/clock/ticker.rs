//! The thread behind [`Clock::ticker`](crate::Clock::ticker).

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, Thread};
use std::time::Duration;

use super::published::{PARKED, Published};
use crate::sys::real::AtomicBool;
use crate::sys::{self, fork};

/// After this many milliseconds the thread looks whether any call has come, and parks if none has.
const MILLIS_BETWEEN_LOOKS: u32 = 100;

pub(super) struct Ticker {
    /// Relaxed: the flag guards no other memory, and `unpark` makes it visible to a thread that was parked.
    stop: Arc<AtomicBool>,
    thread: Thread,
    generation: u64,
}

impl Ticker {
    pub fn start(published: &Arc<Published>) -> io::Result<Self> {
        let stop = Arc::<AtomicBool>::default();
        let thread = thread::Builder::new().name("floeid-ticker".into()).spawn({
            let published = Arc::clone(published);
            let stop = Arc::clone(&stop);
            move || run(&published, &stop)
        })?;
        Ok(Self { stop, thread: thread.thread().clone(), generation: fork::generation() })
    }

    /// Wakes the thread if it is parked. If it parks just after a call has come, the next call sees [`PARKED`] and wakes it.
    #[cold]
    pub fn wake(&self, published: &Published, now: Duration) {
        // Waking can take milliseconds on a busy machine, so the caller publishes the first time itself. It must do so
        // before it wakes the thread. Otherwise the thread could run and park again first, and the caller's time would
        // then stay published with nobody to advance it.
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
        if millis_left == 0 && published.take_wanted() {
            millis_left = MILLIS_BETWEEN_LOOKS;
        }
        if millis_left == 0 {
            published.millis.store(PARKED, Relaxed);
            thread::park();
        } else {
            millis_left -= 1;
            let now = sys::wall();
            published.millis.store(super::millis(now), Relaxed);
            let nanos_to_next_milli = 1_000_000 - now.subsec_nanos() % 1_000_000;
            sys::sleep(Duration::from_nanos(nanos_to_next_milli.into()));
        }
    }
}
