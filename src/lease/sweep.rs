//! Releasing the records of holders that crashed long ago.
//!
//! During a period of caution, a spare can be claimed only if its record is released. A holder that crashes on a spare
//! never releases it, so without sweeping, crashes would use the spares up.

use std::cmp::Reverse;

use super::caution::Look;
use super::write::Written;
use super::{Lease, fresh_token};
use crate::store::Record;
use crate::sys;

/// A record is abandoned once it has been expired for this many times the service's longest lease.
const ABANDONED_AFTER_LEASES: u64 = 10;
/// The most records that one claim leaves for its renewals to release. Later claims find the rest.
const MAX_SWEPT: usize = 64;

impl Lease {
    /// Picks the abandoned records from a claim's listing, so that sweeping needs no listing of its own.
    pub(super) fn remember_abandoned(&mut self, records: impl Iterator<Item = Record>, look: &Look) {
        let longest_lease = self.note.as_ref().map_or(0, |note| note.lease.millis);
        let now = look.now.min(look.store_now());
        let long_ago = now.saturating_sub(longest_lease.saturating_mul(ABANDONED_AFTER_LEASES));
        let is_abandoned = |record: &Record| record.holder().is_some() && record.reserved_until_millis() < long_ago;

        // The listing is from before our claim, so it may show our own node as abandoned.
        let own_node = self.held.as_ref().map(|held| held.record.node());
        self.abandoned = records.filter(|record| is_abandoned(record) && Some(record.node()) != own_node).collect();

        // If there are too many, keep the highest nodes. Those are the spares, and ordinary claims reuse the lowest anyway.
        self.abandoned.sort_by_key(|record| Reverse(record.node()));
        self.abandoned.truncate(MAX_SWEPT);
        self.abandoned.shrink_to_fit();
    }

    /// Releases one of those records. A failure isn't reported, as our own lease is fine and a later claim will sweep.
    pub(super) fn sweep(&mut self, look: &Look) {
        // During a period of caution, a record may look long expired only because its renewals were lost.
        if self.abandoned.is_empty() || self.is_under_caution(look) {
            return;
        }
        // At random, so that a fleet that started together doesn't all sweep the same record.
        let index = sys::random() % self.abandoned.len() as u64;
        let old = self.abandoned.swap_remove(index as usize);
        let node = old.node();
        let token = fresh_token();

        // The store may once have lost renewals of this record. All of those had expired by `caution_until`. A
        // later claim of this spare takes its floor from the record alone, so the record must cover them.
        let until = old.reserved_until_millis().max(self.caution_until().unwrap_or(0));

        // We claim the record first, and only then release it. Suppose that we sent a release alone, and it was delayed.
        // The old holder could wake up and renew, a failover could lose that renewal, and our release would then succeed
        // and free a spare that is in use. A delayed claim does no such harm, as it leaves the record unreleased.
        let taken = Record::new(node, old.version(), token, until, Some(self.holder.clone()));
        match self.write(Some(old), &taken, look.incarnation.as_deref()) {
            Ok(Written::Yes(taken)) => {
                let released = Record::new(node, taken.version(), token, until, None);
                let _ = self.write(Some(taken), &released, None);
            }
            // Another generator is sweeping, or the store has changed. Either way our listing is out of date.
            _ => self.abandoned.clear(),
        }
    }
}
