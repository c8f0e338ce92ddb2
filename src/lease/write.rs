//! One write of a record, and telling what became of it.

use super::{BIGINT, Lease};
use crate::store::{Record, StoreError, StoreErrorKind};

/// How often a write is repeated after finding an earlier one of ours in its way.
pub(super) const MAX_WRITES: usize = 3;

pub(super) enum Written {
    /// Acknowledged, by the incarnation on which the write was decided.
    Yes(Record),
    /// Not written, as the store has this instead of what was expected.
    No(Option<Record>),
    /// Not written, as someone else was first to replace a record that wasn't ours.
    Raced,
    /// The store may have lost writes meanwhile. The write may be lost, or may rest on records that were.
    StoreChanged,
}

impl Lease {
    /// Replaces `expected`, or an unanswered write of ours that did so, with `new` in its next version.
    pub(super) fn write(
        &mut self,
        mut expected: Option<Record>,
        new: &Record,
        incarnation: Option<&str>,
    ) -> Result<Written, StoreError> {
        let (node, token) = (new.node(), new.token());
        for _ in 0..MAX_WRITES {
            let version = expected.as_ref().map_or(0, Record::version).max(new.version()).wrapping_add(1) & BIGINT;
            let record = Record::new(node, version, token, new.reserved_until_millis(), new.holder().cloned());
            let outcome = self.store.compare_and_set(&self.terms.service, expected.as_ref(), &record);
            if outcome != Ok(false) {
                self.in_doubt = Some(token);
            }
            if outcome == Ok(true) {
                return self.confirm(record, incarnation);
            }
            let in_doubt = self.in_doubt == Some(token);
            if !in_doubt && expected.as_ref().is_none_or(|expected| expected.token() != token) {
                return Ok(Written::Raced);
            }

            let found = match self.store.read(&self.terms.service, node) {
                Ok(found) => found,
                Err(error) => return outcome.and(Err(error)),
            };
            if found == expected && found.as_ref().is_some_and(|found| found.token() == token) {
                outcome?;
                break;
            }
            // A write of ours may have landed unacknowledged. Seeing it doesn't prove it durable, so we write again.
            // With no such write, our token means that a copy of this process, restored from a snapshot, was first.
            let is_ours = |found: &Record| in_doubt && found.token() == token && found.version() > new.version();
            if !found.as_ref().is_some_and(is_ours) {
                return outcome.map(|_| Written::No(found));
            }
            expected = found;
        }
        Err(busy(node))
    }

    /// A connection can move to a new primary between two calls, so the store is asked again who it is.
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
