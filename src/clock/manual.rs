//! A clock that a test moves by hand.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::published::Published;
use super::source::{LAST_MILLIS, millis};

/// A time that moves only when told to. Clones share it; [`Clock::manual`](crate::Clock::manual) reads it.
///
/// ```
/// use std::time::Duration;
/// use floeid::{Clock, Generator, ManualClock};
///
/// let time = ManualClock::new(1_800_000_000_000);
/// let ids = Generator::builder().node(1).clock(Clock::manual(&time)).build()?;
/// time.advance(Duration::from_secs(1));
/// assert_eq!(ids.layout().decode(ids.next_id()?).unix_millis(), 1_800_000_001_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ManualClock {
    // Relaxed throughout: like a real clock, it orders nothing but its own readings.
    pub(super) time: Arc<Published>,
}

impl ManualClock {
    /// A clock that stands at this time.
    pub fn new(unix_millis: u64) -> Self {
        Self { time: Arc::new(Published::new(unix_millis.min(LAST_MILLIS))) }
    }

    /// The time it stands at.
    pub fn unix_millis(&self) -> u64 {
        self.time.millis.load(Relaxed)
    }

    /// Moves it to this time, forwards or backwards.
    pub fn set(&self, unix_millis: u64) {
        self.time.millis.store(unix_millis.min(LAST_MILLIS), Relaxed);
    }

    /// Moves it forwards by the whole milliseconds in `time`.
    pub fn advance(&self, time: Duration) {
        let _ = self.time.millis.fetch_update(Relaxed, Relaxed, |now| Some((now + millis(time)).min(LAST_MILLIS)));
    }
}
