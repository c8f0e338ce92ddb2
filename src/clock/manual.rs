//! A clock that a test moves by hand.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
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
///
/// # Leases
///
/// A generator with a store renews by this clock alone, so a test behaves the same on every run. Moving the clock renews
/// each lease that is due, in the order in which the generators were built, and returns when that is done.
///
/// If a renewal fails, it is tried again at each move, at each [`status`](crate::Generator::status), and at each call
/// that finds the lease expired. A store that hangs is waited for once, for 5 s of real time.
///
/// ```
/// use std::time::Duration;
/// use floeid::store::MemoryStore;
/// use floeid::{Clock, Generator, ManualClock};
///
/// let time = ManualClock::new(1_800_000_000_000);
/// let ids = Generator::builder().store(MemoryStore::new()).clock(Clock::manual(&time)).build()?;
/// time.advance(Duration::from_secs(60));
/// assert_eq!(ids.layout().decode(ids.try_next_id()?).unix_millis(), 1_800_000_060_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ManualClock {
    // Relaxed throughout: like a real clock, it orders nothing but its own readings.
    pub(super) time: Arc<Published>,
    followers: Arc<Mutex<Vec<Weak<dyn Follower>>>>,
}

/// Something that has work to do when a manual clock moves: a keeper, which on any other clock would wake by itself.
pub(crate) trait Follower: Send + Sync {
    /// Does what is due by now, and returns when that is done.
    fn catch_up(&self);
}

impl ManualClock {
    /// A clock that stands at this time.
    pub fn new(unix_millis: u64) -> Self {
        Self { time: Arc::new(Published::new(unix_millis.min(LAST_MILLIS))), followers: Arc::default() }
    }

    /// The time it stands at.
    pub fn unix_millis(&self) -> u64 {
        self.time.millis.load(Relaxed)
    }

    /// Moves it to this time, forwards or backwards.
    pub fn set(&self, unix_millis: u64) {
        self.time.millis.store(unix_millis.min(LAST_MILLIS), Relaxed);
        self.wait_for_followers();
    }

    /// Moves it forwards by the whole milliseconds in `time`.
    pub fn advance(&self, time: Duration) {
        let _ = self.time.millis.fetch_update(Relaxed, Relaxed, |now| Some((now + millis(time)).min(LAST_MILLIS)));
        self.wait_for_followers();
    }

    /// Makes every move wait for `follower`, until that is dropped.
    pub(crate) fn add_follower(&self, follower: Weak<dyn Follower>) {
        let mut followers = self.followers();
        followers.retain(|earlier| earlier.strong_count() > 0);
        followers.push(follower);
    }

    fn wait_for_followers(&self) {
        // A copy, so that the lock is free while they work: a test's store may move this clock too.
        let followers = self.followers().clone();
        for follower in followers.iter().filter_map(Weak::upgrade) {
            follower.catch_up();
        }
    }

    /// Nothing that can panic runs under this lock.
    fn followers(&self) -> MutexGuard<'_, Vec<Weak<dyn Follower>>> {
        self.followers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
