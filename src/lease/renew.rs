//! Keeping a node and giving it back, also on a store that has lost writes.

use super::caution::{Look, Occasion};
use super::write::{MAX_WRITES, Written, busy};
use super::{Held, Lease, pin};
use crate::store::{Record, StoreError};

impl Lease {
    /// `Ok(false)`: no node is held any more, and the word is sealed.
    pub(super) fn renew(&mut self) -> Result<bool, StoreError> {
        let Some(held) = self.held.clone() else { return Ok(false) };
        let (node, ceiling) = (held.record.node(), held.record.reserved_until_millis());
        let mut look = self.look(Occasion::Renewal)?;
        let mut expected = Some(held.record.clone());
        let mut may_have_lost_writes = false;
        for _ in 0..MAX_WRITES {
            // If the lease ran out before the loss, the store may have forgotten a successor.
            may_have_lost_writes |= self.caution_until() != held.caution_until;
            if may_have_lost_writes && !self.is_surely_running(ceiling, &look) {
                return self.give_up(&held.record);
            }

            // Never lower than before: after a step back of the clock, IDs already issued lie beyond `wanted_until`.
            let until = self.wanted_until(&look).max(ceiling);
            let new = Record::new(node, held.record.version(), held.record.token(), until, Some(self.holder.clone()));
            match self.write(expected, &new, look.incarnation.as_deref())? {
                Written::Yes(record) => {
                    let ceiling = self.hold(Held { record, caution_until: self.caution_until() });
                    self.word.raise_ceiling(ceiling);
                    self.sweep(&look);
                    return Ok(true);
                }
                Written::No(found) if self.went_back(&held.record, found.as_ref()) => {
                    look = self.raise_the_alarm(node)?;
                    may_have_lost_writes = true;
                    if !self.may_replace(&held.record, found.as_ref(), &look) {
                        return Ok(self.lose(&held.record, found.as_ref(), &look));
                    }
                    expected = found;
                }
                Written::No(found) => return Ok(self.lose(&held.record, found.as_ref(), &look)),
                Written::Raced | Written::StoreChanged => {
                    look = self.look(Occasion::Renewal)?;
                    expected = Some(held.record.clone());
                }
            }
        }
        Err(busy(node))
    }

    /// Seals the word, and hands back the ticks that it didn't use.
    pub fn release(&mut self) -> Result<(), StoreError> {
        let Some(Held { record: held, .. }) = self.held.take() else { return Ok(()) };
        // The word was opened at the floor or above, so this covers earlier holders' IDs too.
        let until = self.word.rules.layout.end_of(self.word.seal());
        let released = Record::new(held.node(), held.version(), held.token(), until, None);
        if let Written::No(found) = self.write(Some(held.clone()), &released, None)?
            && self.went_back(&held, found.as_ref())
        {
            self.raise_the_alarm(held.node())?;
            if found.as_ref().is_none_or(|found| found.token() == held.token()) {
                self.write(found, &released, None)?;
            }
        }
        self.journal.released(held.node(), until);
        Ok(())
    }

    /// Whether the store has lost a write. One that keeps them has only later versions, and a successor's covers our ticks.
    fn went_back(&self, held: &Record, found: Option<&Record>) -> bool {
        let tick_of = |record: &Record| self.word.rules.layout.tick_at(record.reserved_until_millis());
        found.is_none_or(|found| {
            let is_older = found.version() <= held.version() && found != held;
            is_older || (found.token() != held.token() && tick_of(found) < tick_of(held))
        })
    }

    /// Starts a period of caution for the whole service, and puts back the layout if that is gone too.
    fn raise_the_alarm(&mut self, node: u64) -> Result<Look, StoreError> {
        self.journal.store_went_back(node);
        let look = self.look(Occasion::RecordLost)?;
        pin::check(&mut self.store, &self.terms.service, &self.word.rules.layout)?;
        Ok(look)
    }

    /// Whether we may write our record again over what the store went back to.
    fn may_replace(&self, held: &Record, found: Option<&Record>, look: &Look) -> bool {
        let Some(other) = found.filter(|found| found.token() != held.token()) else { return true };
        let has_passed = self.has_passed(other.reserved_until_millis(), look);
        // It is most likely our predecessor's. If it is a newcomer's, a step back of our clock must not lead into its ticks.
        if has_passed {
            self.word.skip_through(self.word.rules.layout.tick_at(other.reserved_until_millis()), held.node());
        }
        has_passed
    }

    fn give_up(&mut self, held: &Record) -> Result<bool, StoreError> {
        // This holder may be the only one who can tell that writes are missing, so it looks before it leaves.
        let found = self.store.read(&self.terms.service, held.node())?;
        if self.went_back(held, found.as_ref()) {
            self.raise_the_alarm(held.node())?;
        }
        self.journal.gave_up(held.node());
        Ok(self.let_go(held.node()))
    }

    fn lose(&mut self, held: &Record, found: Option<&Record>, look: &Look) -> bool {
        let was_running = !self.has_passed(held.reserved_until_millis(), look);
        self.journal.lost(held.node(), found.and_then(Record::holder), was_running);
        self.let_go(held.node())
    }

    /// Stops issuing on the node. Always false, which is `renew`'s answer.
    fn let_go(&mut self, node: u64) -> bool {
        (self.held, self.spent) = (None, Some(self.word.seal()));
        self.former_node = Some(node);
        false
    }
}
