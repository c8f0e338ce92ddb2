//! Taking a node.

use super::caution::{Look, Occasion};
use super::pool::{Ground, Pool};
use super::write::Written;
use super::{Held, Lease, fresh_token, pin};
use crate::date::Utc;
use crate::store::{Record, StoreError, StoreErrorKind};

/// How many races for a node one claim may lose before it counts the pool as full.
const MAX_RACES: usize = 1000;
/// After this many lost races, a listing is too far behind to be worth another try.
const RACES_PER_LISTING: usize = 3;

pub(super) enum Claim {
    Won,
    /// No node could be taken from this pool.
    Full(Pool),
}

impl Lease {
    /// Takes a free node, and opens the sealed word on it.
    pub(super) fn claim(&mut self) -> Result<Claim, StoreError> {
        pin::check(&mut self.store, &self.terms.service, &self.word.rules.layout)?;
        let mut raced_for = Vec::new();
        loop {
            let listed = self.store.list(&self.terms.service)?;
            // Before the verdict "full" too, as a wrong clock may be the cause of that.
            let look = self.look(Occasion::Claim)?;
            let pool = self.pool(listed, &look);
            for race in 0..RACES_PER_LISTING {
                let Some((node, ground)) =
                    pool.choose(self.former_node, &raced_for).filter(|_| raced_for.len() < MAX_RACES)
                else {
                    // After a lost race the listing is out of date, and can't tell how long a wait would be.
                    if race == 0 { return Ok(Claim::Full(pool)) } else { break }
                };
                match self.take(node, pool.records.get(&node).cloned(), ground, &look)? {
                    Written::Yes(_) => {
                        self.note_abandoned(pool.records.into_values(), &look);
                        return Ok(Claim::Won);
                    }
                    Written::No(_) | Written::Raced => raced_for.push(node),
                    Written::StoreChanged => {
                        raced_for.push(node);
                        break;
                    }
                }
            }
        }
    }

    fn take(&mut self, node: u64, old: Option<Record>, ground: Ground, look: &Look) -> Result<Written, StoreError> {
        let layout = self.word.rules.layout;
        // Three things may have issued IDs on this node: its holders, a fleet from before the store, and a lost claim.
        let by_holders = old.as_ref().map(Record::reserved_until_millis);
        let by_outsiders = self.note.as_ref().and_then(|note| note.floor_of(node));
        let by_lost_claims = self.caution_until().filter(|_| ground == Ground::Ordinary);
        let floor = by_holders.max(by_outsiders).max(by_lost_claims);

        // Not below the floor, which can lie ahead when `after` set it. Not below our old ceiling either: a call that
        // read it long ago may yet use it on this node (`a_stalled_call_meets_its_old_word`).
        let until = self.wanted_until(look).max(floor.unwrap_or(0)).max(self.ceiling_millis);
        let version = old.as_ref().map_or(0, Record::version);
        let new = Record::new(node, version, fresh_token(), until, Some(self.holder.clone()));
        let written = self.write(old, &new, look.incarnation.as_deref())?;
        if let Written::Yes(record) = &written {
            let spent = floor.and_then(|floor| layout.tick_at(floor)).max(self.spent);
            let ceiling = self.hold(Held { record: record.clone(), caution_until: self.caution_until() });
            self.word.open(node, spent, ceiling);
            let first_tick = layout.tick_at(look.now).max(spent.map(|tick| tick.saturating_add(1))).unwrap_or(0);
            self.journal.claimed(record, first_tick, layout.start_of(first_tick), ground);
        }
        Ok(written)
    }

    pub(super) fn pool_full(&self, pool: &Pool) -> StoreError {
        let (service, first, last) = (&self.terms.service, self.terms.nodes.start(), self.terms.nodes.end());
        let (reserved, leased): (Vec<_>, Vec<_>) = pool.records.values().partition(|record| record.is_reserved());
        let earliest = leased.into_iter().map(Record::reserved_until_millis).min();
        let why = if let Some(until) = self.caution_until().filter(|_| pool.waits_for_caution()) {
            let cause = if self.note.as_ref().is_some_and(|note| note.has_no_spares) {
                "it is new, or the store has lost writes and forgotten its holders"
            } else {
                "the store may have lost writes"
            };
            format!(": {cause}, so the nodes that look free can't be trusted until {}", Utc(until))
        } else if let Some(until) = pool.floor_ends_at {
            format!(
                ": a generator was started after an ID that lies ahead of the clock, which keeps nodes out of use \
                 until {}. Wait, or borrow as it did",
                Utc(until)
            )
        } else {
            let mut why =
                earliest.map(|at| format!(" (the earliest is reserved until {})", Utc(at))).unwrap_or_default();
            if !reserved.is_empty() {
                why += &format!(", of which {} are set aside by `floeid nodes reserve`", reserved.len());
            }
            why + ": stop another generator, allow more nodes if nothing outside the store uses them, or check that \
                   this host's clock isn't behind"
        };
        StoreError::new(
            StoreErrorKind::PoolFull,
            format!("service `{service}` has no free node in {first} to {last}{why}"),
        )
    }
}
