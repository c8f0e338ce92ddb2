//! Releasing the records of holders that crashed long ago. Under caution an unreleased spare can't be claimed, so
//! crashes would use the spares up.

use super::caution::Look;
use super::write::Written;
use super::{Lease, fresh_token};
use crate::store::Record;
use crate::sys;

/// A record is abandoned once it has been expired for this many of the longest lease.
const ABANDONED_AFTER_LEASES: u64 = 10;
/// The most records that one claim leaves for its renewals to release. Later claims find the rest.
const MAX_SWEPT: usize = 64;

impl Lease {
    /// Picks abandoned records from a claim's listing, so that sweeping needs no listing of its own.
    pub(super) fn note_abandoned(&mut self, records: impl Iterator<Item = Record>, look: &Look) {
        let longest_lease = self.note.as_ref().map_or(0, |note| note.lease.millis);
        let long_ago =
            look.now.min(look.store_now()).saturating_sub(longest_lease.saturating_mul(ABANDONED_AFTER_LEASES));
        let own = self.held.as_ref().map(|held| held.record.node());
        let is_abandoned = |record: &Record| record.holder().is_some() && record.reserved_until_millis() < long_ago;
        self.abandoned = records.filter(|record| is_abandoned(record) && Some(record.node()) != own).collect();
        // The highest nodes are the spares, and ordinary claims reuse the lowest anyway.
        self.abandoned.sort_by_key(|record| std::cmp::Reverse(record.node()));
        self.abandoned.truncate(MAX_SWEPT);
        self.abandoned.shrink_to_fit();
    }

    /// Releases one of them. A failure is no fault of this lease: someone else is sweeping, or will.
    pub(super) fn sweep(&mut self, look: &Look) {
        // Under caution, even a record that expired long ago may have lost its renewals.
        if self.abandoned.is_empty() || self.is_under_caution(look) {
            return;
        }
        let old = self.abandoned.swap_remove((sys::random() % self.abandoned.len() as u64) as usize);
        let (node, token) = (old.node(), fresh_token());
        // The record may have lost renewals. A later claim of a spare has only the record to stay above them by.
        let until = old.reserved_until_millis().max(self.caution_until().unwrap_or(0));
        // Two writes. A lone release could be delayed past a failover, and land on a record whose holder had come back
        // and renewed in the lost writes. The first write shuts that holder out, and is confirmed like a claim.
        let taken = Record::new(node, old.version(), token, until, Some(self.holder.clone()));
        match self.write(Some(old), &taken, look.incarnation.as_deref()) {
            Ok(Written::Yes(taken)) => {
                let released = Record::new(node, taken.version(), token, until, None);
                let _ = self.write(Some(taken), &released, None);
            }
            _ => self.abandoned.clear(),
        }
    }
}
