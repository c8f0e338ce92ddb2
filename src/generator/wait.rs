//! Waiting out a full tick or a late renewal, and knowing when to give up.

use std::time::Duration;

use super::Generator;
use crate::error::Error;
use crate::sys;
use crate::word::Word;

/// The longest spin. A longer wait sleeps first.
const SPIN: Duration = Duration::from_millis(1);
/// The longest sleep, so that a long wait notices a corrected clock or a `close`.
const NAP: Duration = Duration::from_millis(50);
/// The pause between two tries while the lease is being renewed.
const RENEWAL_POLL: Duration = Duration::from_millis(1);
/// The longest that one call waits for a lease.
const LONGEST_LEASE_WAIT: Duration = Duration::from_secs(1);
/// Added to every wait's limit, for OS clocks that move in coarse steps.
const GRACE: Duration = Duration::from_millis(100);
/// How much longer a call waits while new ticks do come, but other calls take every ID of them.
const STARVATION: Duration = Duration::from_secs(10);

/// What a call does when the running tick has no IDs left.
///
/// Either way the wait is bounded. The call returns [`Error::SequenceExhausted`] if no new tick comes within 100 ms plus
/// twice the unit and the tolerance, or if other calls take every new ID for 10 s longer than that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wait {
    /// Spin through the last millisecond before the next tick. This gives the lowest latency, but a generator that is
    /// asked for more IDs than its layout allows keeps a core busy.
    #[default]
    Spin,
    /// Sleep until the next tick.
    Sleep,
}

pub(super) enum Pause {
    Spin,
    Sleep(Duration),
}

/// One call's wait. All its times are uptime, which a step of the wall clock can't disturb.
pub(super) struct Waiter {
    wait: Wait,
    full_tick: Option<FullTick>,
    /// When the call gives up even though new ticks keep coming.
    starved_at: Option<Duration>,
    /// Whether the attempt under way began after the call's time was up.
    is_last_attempt: bool,
    /// When the call stops waiting for a lease.
    lease_due_at: Option<Duration>,
}

/// The tick that the call is waiting out.
#[derive(Clone, Copy)]
struct FullTick {
    tick: u64,
    /// The next tick should have come by then. If it hasn't, spinning on would only burn a core.
    spin_until: Duration,
    /// If it hasn't come by then, the clock has stopped.
    give_up_at: Duration,
}

impl FullTick {
    fn new(word: &Word, tick: u64, now: Duration, retry_after: Duration) -> Self {
        let longest_wait = word.rules.layout.unit() + Duration::from_millis(word.rules.tolerance_millis);
        Self { tick, spin_until: now + retry_after + SPIN, give_up_at: now + 2 * longest_wait + GRACE }
    }
}

impl Waiter {
    pub fn new(wait: Wait) -> Self {
        Self { wait, full_tick: None, starved_at: None, is_last_attempt: false, lease_due_at: None }
    }

    /// How to pause after an attempt that failed with `error`. It gives the error back if waiting won't help.
    pub fn after(&mut self, error: Error, generator: &Generator) -> Result<Pause, Error> {
        match error {
            _ if generator.word.clock.is_manual() => Err(error),
            Error::SequenceExhausted { retry_after } => self.for_next_tick(&generator.word, retry_after).ok_or(error),
            Error::LeaseExpired if self.expects_renewal(generator) => Ok(Pause::Sleep(RENEWAL_POLL)),
            _ => Err(error),
        }
    }

    /// `None` if the call should give up.
    fn for_next_tick(&mut self, word: &Word, retry_after: Duration) -> Option<Pause> {
        let tick = word.tick();
        let now = sys::uptime();

        // If a new tick has come and other calls filled it first, the clock is running. So the wait starts again.
        let full = match self.full_tick {
            Some(full) if full.tick == tick => full,
            _ => FullTick::new(word, tick, now, retry_after),
        };
        self.full_tick = Some(full);
        let starved_at = *self.starved_at.get_or_insert(full.give_up_at + STARVATION);
        let is_time_up = now >= full.give_up_at.min(starved_at);

        // This thread may have been paused since its attempt. So the call gives up only when an attempt fails that
        // began after the time was up.
        if self.is_last_attempt && is_time_up {
            return None;
        }
        self.is_last_attempt = is_time_up;

        Some(match self.wait {
            Wait::Spin if retry_after > SPIN => Pause::Sleep(NAP.min(retry_after - SPIN)),
            Wait::Spin if now < full.spin_until => Pause::Spin,
            _ => Pause::Sleep(NAP.min(retry_after)),
        })
    }

    fn expects_renewal(&mut self, generator: &Generator) -> bool {
        // Without a limit, renewals that succeed but always come too late would keep one call waiting for ever.
        let now = sys::uptime();
        let give_up_at = *self.lease_due_at.get_or_insert(now + LONGEST_LEASE_WAIT);
        now < give_up_at && generator.keeper.as_ref().is_some_and(|keeper| keeper.expects_renewal())
    }
}
