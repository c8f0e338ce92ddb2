//! One write of a record, and finding out what became of it.
//!
//! The hard case is a write that gets no answer. The store may have made it, may not have, or may yet make it. So we read
//! the record, and if it has our token we write again until the store confirms a write.

use super::{BIGINT, Lease};
use crate::store::{Record, StoreError, StoreErrorKind};

/// How often a write is tried when an earlier, unanswered one of ours keeps turning up in its way.
pub(super) const MAX_WRITES: usize = 3;

pub(super) enum Written {
    /// Confirmed. If an incarnation was given, the store has shown no loss since the write was decided on.
    Yes(Record),
    /// Not written, as the store has this instead of what was expected.
    No(Option<Record>),
    /// Not written, as another generator was first to replace a record that wasn't ours.
    Raced,
    /// The store may have lost writes meanwhile. This write may be among them, or may rest on a listing of them.
    StoreChanged,
}

impl Lease {
    /// Replaces `expected` with `new`, whose version it raises.
    ///
    /// `incarnation` is the store's at the time when the write was decided on. With `None`, that isn't checked.
    pub(super) fn write(
        &mut self,
        mut expected: Option<Record>,
        new: &Record,
        incarnation: Option<&str>,
    ) -> Result<Written, StoreError> {
        let node = new.node();
        let token = new.token();
        let has_our_token = |record: &Option<Record>| record.as_ref().is_some_and(|record| record.token() == token);

        for _ in 0..MAX_WRITES {
            // Send the write. Its version is above our own last one, even if the store has gone back to an older.
            let last_version = expected.as_ref().map_or(0, Record::version).max(new.version());
            let version = last_version.wrapping_add(1) & BIGINT;
            let record = Record::new(node, version, token, new.reserved_until_millis(), new.holder().cloned());
            let outcome = self.store.compare_and_set(&self.terms.service, expected.as_ref(), &record);

            // Unless the answer is a clear no, the write is in doubt until `confirm` accepts it.
            if outcome != Ok(false) {
                self.in_doubt = Some(token);
            }
            if outcome == Ok(true) {
                return self.confirm(record, incarnation);
            }

            // A claim that was plainly refused has lost a race. Reading the winner's record would tell us nothing.
            let in_doubt = self.in_doubt == Some(token);
            if !in_doubt && !has_our_token(&expected) {
                return Ok(Written::Raced);
            }

            // Find out what the store has. If that fails too, the write's own error is the more useful one.
            let found = match self.store.read(&self.terms.service, node) {
                Ok(found) => found,
                Err(read_error) => return Err(outcome.err().unwrap_or(read_error)),
            };

            // Our record is unchanged, so the node is still ours and only this write failed.
            if found == expected && has_our_token(&found) {
                return Err(outcome.err().unwrap_or_else(|| busy(node)));
            }

            // A later version with our token is an unanswered write of ours, and the same version means that the store has
            // dropped such a write again. If we have no write in doubt, a later version was made by a copy of this
            // process, such as one resumed from a snapshot, and the node is now that copy's.
            let is_ours = |found: &Record| in_doubt && found.token() == token && found.version() >= new.version();
            if !found.as_ref().is_some_and(is_ours) {
                return outcome.map(|_| Written::No(found));
            }

            // Being able to read our write doesn't prove that it is on disk, so we write again on top of it.
            expected = found;
        }
        Err(busy(node))
    }

    /// Accepts a write that the store has confirmed, unless the store has changed since we decided on it. That can happen
    /// unseen, because a connection can move to a new primary between two calls.
    fn confirm(&mut self, record: Record, incarnation: Option<&str>) -> Result<Written, StoreError> {
        if incarnation.is_some() && self.has_store_changed(incarnation)? {
            return Ok(Written::StoreChanged);
        }
        self.in_doubt = None;
        Ok(Written::Yes(record))
    }
}

pub(super) fn busy(node: u64) -> StoreError {
    let message = format!("the record of node {node} is busy: another process is writing it, or stopped while it was");
    StoreError::new(StoreErrorKind::Unavailable, message)
}
