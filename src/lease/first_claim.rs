//! The claim that `build` waits for, and what is worth waiting on.

use std::collections::HashMap;
use std::time::Duration;

use super::pool::{LONGEST_CAUTION_MILLIS, Pool};
use super::{Claim, Lease};
use crate::clock::millis;
use crate::store::{Record, StoreError, StoreErrorKind};
use crate::sys;

/// However long the lease, a build waits no longer than this for a holder to go.
const MAX_PATIENCE: Duration = Duration::from_secs(60);
/// However short the lease, a build tries a slow store for this long.
const MIN_PATIENCE_WITH_STORE: Duration = Duration::from_secs(10);
/// The longest wait for a time that the note names: a whole period of caution, on a host whose clock is behind.
pub(super) const MAX_NOTED_WAIT: Duration = Duration::from_millis(LONGEST_CAUTION_MILLIS + 15_000);
/// The longest pause between two looks at a full pool, where a node may be released at any moment.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// The same while waiting for a time that the note names, which a whole fleet may be doing.
const LOOK_SELDOM: Duration = Duration::from_secs(2);

impl Lease {
    /// Claims a node, waiting up to two lease lengths for a floor to pass. It gives up as soon as no floor will: when
    /// each is too far ahead, or its holder has been seen to renew.
    pub fn claim_first(&mut self) -> Result<(), StoreError> {
        let (start, patience) = (sys::uptime(), MAX_PATIENCE.min(2 * self.terms.length));
        let mut first_versions = HashMap::new();
        loop {
            self.store.timed_out = false;
            let pool = match self.claim() {
                Ok(Claim::Won) => return Ok(()),
                Ok(Claim::Full(pool)) => pool,
                // A store is slowest when a whole fleet starts. One that refuses at once is down, which is worth knowing.
                Err(error) if error.kind() == StoreErrorKind::Unavailable && self.store.timed_out => {
                    if sys::uptime() >= start + patience.max(MIN_PATIENCE_WITH_STORE) {
                        return Err(error);
                    }
                    self.journal.waiting(&error);
                    continue;
                }
                Err(error) => return Err(error),
            };

            let wait_until = |time: u64, limit: Duration| {
                let wait = Duration::from_millis(time.saturating_sub(millis(self.word.clock.now())).max(1));
                (!self.word.clock.is_manual() && sys::uptime() + wait <= start + limit).then_some(wait)
            };
            let for_a_holder = lowest_idle_floor(&pool, &mut first_versions)
                .filter(|_| !pool.waits_for_caution() && pool.floor_ends_at.is_none())
                .and_then(|floor| wait_until(self.tick_after(floor), patience));
            let caution_ends_at = self.caution_until().filter(|_| pool.waits_for_caution());
            let for_the_note = caution_ends_at.map(|until| self.tick_after(until)).or(pool.floor_ends_at);
            match (for_the_note.and_then(|time| wait_until(time, MAX_NOTED_WAIT)), for_a_holder) {
                (Some(wait), _) => {
                    self.journal.waiting(&self.pool_full(&pool));
                    // Not less than a look's worth: the period may be over by this clock and not yet by the store's.
                    sys::sleep(wait.clamp(LOOK_EVERY, LOOK_SELDOM));
                }
                (None, Some(wait)) => sys::sleep(wait.min(LOOK_EVERY)),
                (None, None) => return Err(self.pool_full(&pool)),
            }
        }
    }
}

/// The lowest `reserved_until` among the records that haven't been renewed since they were first seen.
fn lowest_idle_floor(pool: &Pool, first_versions: &mut HashMap<u64, u64>) -> Option<u64> {
    let mut is_renewed = |record: &Record| {
        *first_versions.entry(record.token()).or_insert(record.version()) != record.version()
            && record.holder().is_some()
    };
    pool.records.values().filter(|record| !is_renewed(record)).map(Record::reserved_until_millis).min()
}
