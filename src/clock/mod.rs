//! The clocks that a user picks from.

mod manual;
mod published;
mod source;
mod ticker;

pub(crate) use manual::Follower;
pub use manual::ManualClock;
pub(crate) use source::{Hint, Reading, Source, millis};

/// How a generator tells the time. The choice changes speed and how fresh a timestamp is, never uniqueness.
///
/// Except on the manual clock, every new tick is read from the OS's wall clock. The clocks differ in how they answer
/// the far more frequent question: is that tick still running?
///
/// ```
/// use floeid::{Clock, Generator};
///
/// let ids = Generator::builder().node(1).clock(Clock::ticker()).build()?;
/// assert!(ids.next_id()? < ids.next_id()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Clock(Kind);

#[derive(Clone, Debug, Default)]
enum Kind {
    #[default]
    System,
    Ticker,
    Os,
    Manual(ManualClock),
}

impl Clock {
    /// The default: asks the OS once a millisecond, and in between checks the CPU's cycle counter.
    ///
    /// The first generator in a process spends up to 200 ms measuring the counter's speed. If the counter stops while the
    /// wall clock goes on, as it can when a virtual machine is paused, timestamps lag until the tick is full or the
    /// counter has run for another millisecond.
    pub fn system() -> Self {
        Self(Kind::System)
    }

    /// The fastest: a thread of the generator's own publishes each millisecond, and a call reads it with one load.
    ///
    /// While that thread doesn't run, as when it is starved of CPU, a tick that has begun goes on until it is full, so
    /// timestamps lag. The thread goes to sleep once 100 to 200 ms have passed without a call, and the next call wakes it.
    pub fn ticker() -> Self {
        Self(Kind::Ticker)
    }

    /// Asks the OS on every call. It needs no calibration and no thread, which suits short-lived programs.
    pub fn os() -> Self {
        Self(Kind::Os)
    }

    /// Reads `time` and never the OS, for tests. Nothing waits on it: a full tick is an error at once.
    ///
    /// A lease is renewed as the clock is moved, and not in real time: see [`ManualClock`].
    pub fn manual(time: &ManualClock) -> Self {
        Self(Kind::Manual(time.clone()))
    }

    pub(crate) fn as_manual(&self) -> Option<&ManualClock> {
        if let Kind::Manual(time) = &self.0 { Some(time) } else { None }
    }
}
