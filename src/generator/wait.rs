//! Waiting out a full tick or a late renewal, and knowing when to give up.

use std::time::Duration;

use super::Generator;
use crate::error::Error;
use crate::sys;

/// The longest spin. A longer wait sleeps first.
const SPIN: Duration = Duration::from_millis(1);
/// The longest sleep, so that a long wait notices a corrected clock or a `close`.
const NAP: Duration = Duration::from_millis(50);
/// Between two looks at a lease that is being renewed.
const RENEWAL_POLL: Duration = Duration::from_millis(1);
/// The longest that one call waits for a lease.
const LONGEST_LEASE_WAIT: Duration = Duration::from_secs(1);
/// Added to every wait's limit, for OS clocks that move in coarse steps.
const GRACE: Duration = Duration::from_millis(100);
/// How much longer a call waits while ticks do come, but other calls take every ID of them.
const STARVATION: Duration = Duration::from_secs(10);

/// What a call does when the running tick has no IDs left.
///
/// Either way the wait is bounded. The call returns [`Error::SequenceExhausted`] if no new tick comes within 100 ms plus
/// twice the unit and the tolerance, or if other calls take every new ID for 10 s longer than that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wait {
    /// Spin through the last millisecond before the next tick. The lowest latency, but a generator kept at its cap
    /// keeps a core busy.
    #[default]
    Spin,
    /// Sleep until the next tick.
    Sleep,
}

pub(super) enum Pause {
    Spin,
    Sleep(Duration),
}

/// One call's wait.
pub(super) struct Waiter {
    wait: Wait,
    stall: Option<Stall>,
    /// The uptime at which the call gives up even though ticks come.
    starved_at: Option<Duration>,
    overdue: bool,
    /// The uptime at which the call stops waiting for a lease.
    lease_due_at: Option<Duration>,
}

/// Times are uptime.
struct Stall {
    tick: u64,
    spin_until: Duration,
    give_up_at: Duration,
}

impl Waiter {
    pub fn new(wait: Wait) -> Self {
        Self { wait, stall: None, starved_at: None, overdue: false, lease_due_at: None }
    }

    /// How to pause before the next attempt, or `error` back if waiting won't help.
    pub fn after(&mut self, error: Error, generator: &Generator) -> Result<Pause, Error> {
        let word = &generator.word;
        let retry_after = match error {
            _ if word.clock.is_manual() => return Err(error),
            Error::SequenceExhausted { retry_after } => retry_after,
            Error::LeaseExpired if self.expects_renewal(generator) => return Ok(Pause::Sleep(RENEWAL_POLL)),
            _ => return Err(error),
        };
        let (tick, now) = (word.tick(), sys::uptime());
        // A new tick that other calls filled first shows that the clock runs, so the limit starts again.
        if self.stall.take_if(|stall| stall.tick != tick).is_some() {
            self.overdue &= self.starved_at <= Some(now);
        }
        let stall = self.stall.get_or_insert_with(|| {
            let longest_wait = word.rules.layout.unit() + Duration::from_millis(word.rules.tolerance_millis);
            let (spin_until, give_up_at) = (now + retry_after + SPIN, now + 2 * longest_wait + GRACE);
            Stall { tick, spin_until, give_up_at }
        });

        // This thread may have been paused since its attempt, so only one begun past the limit counts as the last.
        if self.overdue {
            return Err(error);
        }
        self.overdue = now >= stall.give_up_at.min(*self.starved_at.get_or_insert(stall.give_up_at + STARVATION));

        Ok(match self.wait {
            Wait::Spin if retry_after > SPIN => Pause::Sleep(NAP.min(retry_after - SPIN)),
            Wait::Spin if now < stall.spin_until => Pause::Spin,
            _ => Pause::Sleep(NAP.min(retry_after)),
        })
    }

    fn expects_renewal(&mut self, generator: &Generator) -> bool {
        // Renewals that succeed but always come too late would otherwise keep one call waiting for ever.
        let now = sys::uptime();
        now < *self.lease_due_at.get_or_insert(now + LONGEST_LEASE_WAIT)
            && generator.tenure.as_ref().is_some_and(|tenure| tenure.expects_renewal())
    }
}
