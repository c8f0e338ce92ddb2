//! A generator's running clock: the wall clock, and a cheap *hint* that tells whether its last reading still holds.
//!
//! A hint is a value of the CPU's cycle counter, or the millisecond that a ticker or a manual clock last published. Each
//! reading of the wall clock comes with `fresh_until`: the last hint at which it is still the same millisecond. Until
//! then the reading is *fresh*, and calls needn't ask the OS again.
//!
//! No timestamp is ever computed from the counter or the ticker. So a wrong hint can make a call slower or a timestamp
//! late, but can't repeat an ID.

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
    /// Gives the hints where there is no counter. On the OS clock it stays [`PARKED`], so no reading is ever fresh.
    published: Arc<Published>,
    counts_per_milli: u64,
    ticker: Option<Box<Ticker>>,
    has_hints: bool,
    manual: bool,
    counter: Option<Counter>,
}

/// A reading of the wall clock.
pub(crate) struct Reading {
    /// Since 1970.
    pub now: Duration,
    /// The last hint at which it is still the same millisecond.
    pub fresh_until: u64,
}

impl Source {
    /// A `fresh_until` that matches no published time, for when there is no reading to go by.
    pub const STALE: u64 = PARKED - 1;

    pub fn start(clock: &Clock) -> io::Result<Self> {
        let published = Arc::new(Published::new(PARKED));
        let mut source =
            Self { counter: None, published, counts_per_milli: 0, ticker: None, has_hints: true, manual: false };
        match &clock.0 {
            Kind::System => {
                source.counter = Counter::new();
                source.counts_per_milli = source.counter.as_ref().map_or(0, Counter::counts_per_milli);
            }
            Kind::Ticker => source.ticker = Some(Box::new(Ticker::start(&source.published)?)),
            Kind::Os => source.has_hints = false,
            Kind::Manual(time) => {
                source.published = Arc::clone(&time.time);
                source.manual = true;
            }
        }
        Ok(source)
    }

    /// Reads a hint. Returns it, and whether the reading that gave `fresh_until` is still fresh.
    #[inline]
    pub fn check(&self, fresh_until: u64) -> (Hint, bool) {
        let Some(counter) = &self.counter else {
            // Relaxed: the value guards no other memory.
            let hint = self.published.millis.load(Relaxed);
            return (hint, hint == fresh_until);
        };
        // Calling a cold function makes the compiler put this branch out of line, so that the ticker's branch above needs
        // no jump. Reading the counter is slow enough that a jump here costs nothing.
        #[cold]
        #[inline]
        fn out_of_line() {}
        out_of_line();
        let hint = counter.read();
        // One comparison catches a counter that is past `fresh_until`, and one that is over a millisecond before it. The
        // second happens when a counter was reset, or differs between cores.
        (hint, fresh_until.wrapping_sub(hint) < self.counts_per_milli)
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

    /// Reads the wall clock, for a caller that has read a hint already.
    ///
    /// The hint must come first. If the thread is paused between the two, the reading then goes stale too early, which is
    /// harmless, and not too late.
    #[inline(always)]
    pub fn read_after(&self, hint: Hint) -> Reading {
        let now = if self.manual { Duration::from_millis(hint) } else { sys::wall() };
        if let Some(ticker) = &self.ticker {
            self.published.mark_wanted();
            if hint == PARKED {
                ticker.wake(&self.published, now);
            }
        }
        let fresh_until = if self.counter.is_some() {
            self.last_count_of_milli(hint, now)
        } else if hint == PARKED {
            Self::STALE
        } else {
            // Just after the clock has stepped back, the ticker still shows the old, later time. Taking that as
            // `fresh_until` would make this reading look fresh again when the clock gets back there.
            hint.min(millis(now))
        };
        Reading { now, fresh_until }
    }

    /// What the counter will read at the end of the running millisecond, if it read `count` just before `now`.
    #[inline]
    fn last_count_of_milli(&self, count: u64, now: Duration) -> u64 {
        let nanos_left = 999_999 - u64::from(now.subsec_nanos() % 1_000_000);
        // A product that wraps only makes the reading expire early.
        count.wrapping_add(self.counts_per_milli.wrapping_mul(nanos_left) / 1_000_000)
    }

    /// The time since 1970, for callers that issue no ID and so shouldn't keep a ticker awake.
    pub fn now(&self) -> Duration {
        if self.manual { Duration::from_millis(self.hint()) } else { sys::wall() }
    }

    /// A time that steps of the wall clock don't touch. Every move of a manual clock is deliberate, so there the two are
    /// the same.
    pub fn uptime(&self) -> Duration {
        if self.manual { self.now() } else { sys::uptime() }
    }

    /// Callers must not wait for a manual clock, as it never moves by itself.
    pub fn is_manual(&self) -> bool {
        self.manual
    }
}
