//! A running clock: the true time, and a cheap *hint* that tells whether the last true reading still holds.
//!
//! A hint is a counter reading, or the millisecond that a ticker or a manual clock last published. No ID's timestamp
//! is ever computed from a counter or a ticker, so a wrong hint costs speed or freshness, never uniqueness.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::ticker::{PARKED, Ticker};
use super::{Clock, Kind};
use crate::sys::{self, AtomicU64, Counter};

/// Times are held at or below this, so that two of them add without overflow and each fits a `BIGINT`.
pub(super) const LAST_MILLIS: u64 = u64::MAX >> 1;

/// Whole milliseconds, at most [`LAST_MILLIS`].
pub(crate) fn millis(time: Duration) -> u64 {
    time.as_millis().min(LAST_MILLIS.into()) as u64
}

pub(crate) struct Source {
    counter: Option<Counter>,
    /// The hint where there is no counter. On the OS clock it stays [`PARKED`].
    published: Arc<AtomicU64>,
    /// The counter's counts in a millisecond.
    window: u64,
    ticker: Option<Ticker>,
    manual: bool,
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
        let published = Arc::new(AtomicU64::new(PARKED));
        let mut source = Self { counter: None, published, window: 0, ticker: None, manual: false };
        match &clock.0 {
            Kind::System => {
                source.counter = Counter::new();
                source.window = source.counter.as_ref().map_or(0, Counter::counts_per_milli);
            }
            Kind::Ticker => source.ticker = Some(Ticker::start(&source.published)?),
            Kind::Os => {}
            Kind::Manual(time) => (source.published, source.manual) = (Arc::clone(&time.millis), true),
        }
        Ok(source)
    }

    fn hint(&self) -> u64 {
        match &self.counter {
            Some(counter) => counter.read(),
            // Relaxed: the value is the whole message.
            None => self.published.load(Relaxed),
        }
    }

    /// Whether the reading that gave `fresh_until` still holds. A hint that ran past it fails this test, and so does
    /// one from before the reading's millisecond, as when a counter was reset or differs between cores.
    #[inline]
    pub fn is_fresh(&self, fresh_until: u64) -> bool {
        // Relaxed: see `hint`.
        let Some(counter) = &self.counter else { return self.published.load(Relaxed) == fresh_until };
        // This keeps the ticker's test in a straight line. Reading the counter takes long enough to hide a jump.
        #[cold]
        #[inline]
        fn out_of_line() {}
        out_of_line();
        fresh_until.wrapping_sub(counter.read()) < self.window
    }

    pub fn read(&self) -> Reading {
        // The hint comes first, so that a pause between the two makes the reading expire early instead of late.
        let hint = self.hint();
        let now = if self.manual { Duration::from_millis(hint) } else { sys::wall() };
        if let Some(ticker) = &self.ticker {
            ticker.note_demand(&self.published, now);
        }
        let fresh_until = if self.counter.is_some() {
            let nanos_left = 999_999 - u64::from(now.subsec_nanos() % 1_000_000);
            hint.wrapping_add(self.window.saturating_mul(nanos_left) / 1_000_000)
        } else if hint == PARKED {
            Self::STALE
        } else {
            // Just after a step back the ticker is ahead, and would turn this reading fresh again on its way up.
            hint.min(millis(now))
        };
        Reading { now, fresh_until }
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
