//! A generator's state, for health checks and metrics.

use std::time::Duration;

use super::Tenure;
use crate::error::Error;
use crate::store::StoreError;
use crate::word::Word;

/// What [`Generator::status`](crate::Generator::status) saw. Taking it does no I/O and uses up no ID.
///
/// ```
/// let status = floeid::Generator::new(7)?.status();
/// assert_eq!((status.node(), status.fault()), (Some(7), None));
/// # Ok::<(), floeid::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Status {
    fault: Option<Error>,
    node: Option<u64>,
    lease_left: Option<Duration>,
    last_store_error: Option<StoreError>,
    full_ticks: u64,
    backward_steps: u64,
    epoch_left: Duration,
}

impl Status {
    pub(super) fn of(word: &Word, tenure: Option<&dyn Tenure>) -> Self {
        let (layout, now) = (&word.rules.layout, word.clock.now());
        let left_until = |last_millis: u64| Duration::from_millis(last_millis.saturating_add(1)).saturating_sub(now);
        let node = word.check_owner().ok().and(word.node());
        Self {
            fault: word.probe().err().filter(|error| !matches!(error, Error::SequenceExhausted { .. })),
            node,
            lease_left: tenure.map(|_| node.map_or(Duration::ZERO, |_| left_until(layout.end_of(word.ceiling())))),
            last_store_error: tenure.and_then(Tenure::last_error),
            full_ticks: word.full_ticks.get(),
            backward_steps: word.backward_steps.get(),
            epoch_left: left_until(layout.last_millis()),
        }
    }

    /// Why no ID could be issued; `None` when healthy. A full tick is no fault.
    pub fn fault(&self) -> Option<Error> {
        self.fault
    }

    /// The node; `None` once closed, and between losing one node and claiming the next.
    pub fn node(&self) -> Option<u64> {
        self.node
    }

    /// How long IDs would keep flowing if the store went away; `None` without a store.
    pub fn lease_left(&self) -> Option<Duration> {
        self.lease_left
    }

    /// Why the latest renewal or claim failed; `None` if it succeeded.
    pub fn last_store_error(&self) -> Option<&StoreError> {
        self.last_store_error.as_ref()
    }

    /// In how many ticks a call found no ID left, and had to wait or was refused.
    pub fn full_ticks(&self) -> u64 {
        self.full_ticks
    }

    /// How often calls found the clock behind the last ID by more than was borrowed, tolerated or not.
    pub fn backward_steps(&self) -> u64 {
        self.backward_steps
    }

    /// How long until the layout's last day, [`Layout::last_millis`](crate::Layout::last_millis), is over.
    pub fn epoch_left(&self) -> Duration {
        self.epoch_left
    }
}
