//! The claim that `build` waits for, and how long a full pool is worth waiting on.

use std::collections::HashMap;
use std::time::Duration;

use super::{Claim, Lease};
use crate::clock::millis;
use crate::date::Utc;
use crate::store::{Record, StoreError, StoreErrorKind};
use crate::sys;

/// However long the lease, a build waits no longer than this for a node.
pub(super) const MAX_PATIENCE: Duration = Duration::from_secs(60);
/// The longest pause between two looks at a full pool.
const LOOK_EVERY: Duration = Duration::from_millis(200);

impl Lease {
    /// Claims a node, waiting up to two lease lengths for a floor to pass. It gives up as soon as no floor will: when
    /// each is too far ahead, or its holder has been seen to renew.
    pub fn claim_first(&mut self) -> Result<(), StoreError> {
        let give_up_at = sys::uptime() + MAX_PATIENCE.min(2 * self.terms.length);
        let layout = self.word.rules.layout;
        let mut first_versions = HashMap::new();
        loop {
            let Claim::Full(records) = self.claim()? else { return Ok(()) };
            let mut is_renewed = |record: &Record| {
                *first_versions.entry(record.token()).or_insert(record.version()) != record.version()
                    && record.holder().is_some()
            };
            let lowest_floor =
                records.iter().filter(|record| !is_renewed(record)).map(Record::reserved_until_millis).min();
            let wait = lowest_floor.map(|floor| {
                let free_from = layout.tick_at(floor).map_or(0, |tick| layout.start_of(tick.saturating_add(1)));
                Duration::from_millis(free_from.saturating_sub(millis(self.word.clock.now())).max(1))
            });
            match wait {
                Some(wait) if !self.word.clock.is_manual() && sys::uptime() + wait <= give_up_at => {
                    sys::sleep(wait.min(LOOK_EVERY));
                }
                _ => return Err(self.pool_full(&records)),
            }
        }
    }

    pub(super) fn pool_full(&self, records: &[Record]) -> StoreError {
        let (service, first, last) = (&self.terms.service, self.terms.nodes.start(), self.terms.nodes.end());
        let earliest = records.iter().map(Record::reserved_until_millis).min();
        let earliest =
            earliest.map(|until| format!(" (the earliest is reserved until {})", Utc(until))).unwrap_or_default();
        let message = format!(
            "service `{service}` has no free node in {first} to {last}{earliest}: stop another generator, allow more \
             nodes, or check that this host's clock isn't behind"
        );
        StoreError::new(StoreErrorKind::PoolFull, message)
    }
}
