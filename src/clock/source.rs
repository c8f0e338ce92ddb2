//! A running clock: the true time, and a cheap *hint* that tells whether the last true reading still holds.
//!
//! A hint is a counter reading, or the millisecond that a ticker or a manual clock last published. No ID's timestamp
//! is ever computed from a counter or a ticker, so a wrong hint costs speed or freshness, never uniqueness.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::published::{PARKED, Published};
use super::ticker::Ticker;
use super::{Clock, Kind};
use crate::sys::{self, Counter};

/// Times are held at or below this, so that two of them add without overflow and each fits a `BIGINT`.
pub(super) const LAST_MILLIS: u64 = u64::MAX >> 1;

/// Whole milliseconds, at most [`LAST_MILLIS`].
#[inline]
pub(crate) fn millis(time: Duration) -> u64 {
    // Not `as_millis`, which works in 128 bits.
    let seconds = time.as_secs().min(LAST_MILLIS / 1000 + 1);
    (seconds * 1000 + u64::from(time.subsec_millis())).min(LAST_MILLIS)
}

/// A counter reading, or a published millisecond.
pub(crate) type Hint = u64;

/// The small fields come first, so that they share a cache line with those of the [`Word`](crate::word::Word).
#[repr(C)]
pub(crate) struct Source {
    /// The hint where there is no counter. On the OS clock it stays [`PARKED`].
    published: Arc<Published>,
    /// The counter's counts in a millisecond.
    window: u64,
    ticker: Option<Box<Ticker>>,
    has_hints: bool,
    manual: bool,
    counter: Option<Counter>,
}

/// A true reading of the time.
pub(crate) struct Reading {
    /// Since 1970.
    pub now: Duration,
    /// The last hint at which it is still the same millisecond.
    pub fresh_until: u64,
}

impl Source {
    /// A `fresh_until` for when there is no reading to go by. No clock publishes it.
    pub const STALE: u64 = PARKED - 1;

    pub fn start(clock: &Clock) -> io::Result<Self> {
        let published = Arc::new(Published::new(PARKED));
        let mut source = Self { counter: None, published, window: 0, ticker: None, has_hints: true, manual: false };
        match &clock.0 {
            Kind::System => {
                source.counter = Counter::new();
                source.window = source.counter.as_ref().map_or(0, Counter::counts_per_milli);
            }
            Kind::Ticker => source.ticker = Some(Box::new(Ticker::start(&source.published)?)),
            Kind::Os => source.has_hints = false,
            Kind::Manual(time) => (source.published, source.manual) = (Arc::clone(&time.time), true),
        }
        Ok(source)
    }

    /// The hint, and whether the reading that gave `fresh_until` still holds by it. A hint that ran past that fails the
    /// test, and so does one from before the reading's millisecond, as when a counter was reset or differs between cores.
    #[inline]
    pub fn check(&self, fresh_until: u64) -> (Hint, bool) {
        let Some(counter) = &self.counter else {
            // Relaxed: the value is the whole message.
            let hint = self.published.millis.load(Relaxed);
            return (hint, hint == fresh_until);
        };
        // This keeps the ticker's test in a straight line. Reading the counter takes long enough to hide a jump.
        #[cold]
        #[inline]
        fn out_of_line() {}
        out_of_line();
        let hint = counter.read();
        (hint, fresh_until.wrapping_sub(hint) < self.window)
    }

    /// False for the OS clock, on which no reading is ever fresh.
    #[inline]
    pub fn has_hints(&self) -> bool {
        self.has_hints
    }

    fn hint(&self) -> Hint {
        self.check(Self::STALE).0
    }

    pub fn read(&self) -> Reading {
        self.read_after(self.hint())
    }

    /// A reading for a caller that has taken a hint already. The hint must come first, so that a pause between the two
    /// makes the reading expire early instead of late.
    #[inline(always)]
    pub fn read_after(&self, hint: Hint) -> Reading {
        let now = if self.manual { Duration::from_millis(hint) } else { sys::wall() };
        if let Some(ticker) = &self.ticker {
            self.published.note_demand();
            if hint == PARKED {
                ticker.wake(&self.published, now);
            }
        }
        let fresh_until = if self.counter.is_some() {
            self.last_count_of_milli(hint, now)
        } else if hint == PARKED {
            Self::STALE
        } else {
            // Just after a step back the ticker is ahead, and would turn this reading fresh again on its way up.
            hint.min(millis(now))
        };
        Reading { now, fresh_until }
    }

    /// What the counter will read at the end of the running millisecond, if it read `count` just before `now`.
    #[inline]
    fn last_count_of_milli(&self, count: u64, now: Duration) -> u64 {
        let nanos_left = 999_999 - u64::from(now.subsec_nanos() % 1_000_000);
        // A product that wraps only makes the reading expire early.
        count.wrapping_add(self.window.wrapping_mul(nanos_left) / 1_000_000)
    }

    /// The time since 1970, for callers that issue no ID and so shouldn't keep a ticker awake.
    pub fn now(&self) -> Duration {
        if self.manual { Duration::from_millis(self.hint()) } else { sys::wall() }
    }

    /// Time that steps of the wall clock don't touch. A manual clock's steps are all meant, so it is its own uptime.
    pub fn uptime(&self) -> Duration {
        if self.manual { self.now() } else { sys::uptime() }
    }

    /// Waiting on a manual clock would be waiting for ever.
    pub fn is_manual(&self) -> bool {
        self.manual
    }
}
