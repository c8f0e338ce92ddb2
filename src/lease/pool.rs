//! Which node a claimant tries next.
//!
//! Ordinary claims keep to the lower half of the range, so that is where every lost claim was. The upper half is
//! *spare*: it is for claims under caution, and for a fleet that has filled the lower half.

use std::collections::HashMap;

use super::Lease;
use super::caution::Look;
use super::node_set::NodeSet;
use crate::store::Record;

/// A claimant waits this long for a period of caution to end. It is enough for any lease of up to a minute.
pub(super) const LONGEST_CAUTION_MILLIS: u64 = 75_000;

/// One listing of the service's records, sorted into what a claimant may take.
pub(super) struct Pool {
    pub records: HashMap<u64, Record>,
    /// The nodes of each half whose floors have passed, as far as the store knows.
    lower: NodeSet,
    upper: NodeSet,
    /// Whether lost claims may be in the upper half too: the lower one is crowded, or the store may have lost everything.
    doubts_spares: bool,
    caution: Caution,
    /// When the first of the floors that `after` set stops being in the way.
    pub floor_ends_at: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Caution {
    Off,
    On,
    TooLongToWait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ground {
    /// No period of caution is running.
    Ordinary,
    /// Under caution, a spare that no lost claim can have taken.
    Spare,
    /// Under a caution that is too long to wait for, a node that only looks free.
    LastResort,
}

impl Lease {
    pub(super) fn pool(&self, listed: Vec<Record>, look: &Look) -> Pool {
        let in_range = listed.into_iter().filter(|record| self.terms.nodes.contains(&record.node()));
        let records: HashMap<_, _> = in_range.map(|record| (record.node(), record)).collect();
        let nodes_where = |test: &dyn Fn(&Record) -> bool| {
            Vec::from_iter(records.values().filter(|record| test(record)).map(Record::node))
        };
        // Reserved nodes are left out first, or a reservation of the lower half would send every claim to the spares.
        let (lower, upper) = NodeSet::new(self.terms.nodes.clone()).without(nodes_where(&Record::is_reserved)).halves();

        let floors = self.note.iter().flat_map(|note| &note.floors);
        let floors: Vec<_> = floors.filter(|floor| self.usable_from(floor.millis) > look.now).collect();
        let taken = nodes_where(&|record| !self.has_passed(record.reserved_until_millis(), look));
        let free_of =
            |half: &NodeSet| half.without(taken.clone()).without_ranges(floors.iter().map(|floor| floor.nodes.clone()));
        let (free_lower, free_upper) = (free_of(&lower), free_of(&upper));

        let unreleased = nodes_where(&|record| record.holder().is_some());
        let is_crowded = 2 * free_lower.without(unreleased).len() < lower.len();
        let doubts_spares = is_crowded || self.note.as_ref().is_some_and(|note| note.has_no_spares);
        let caution = match self.caution_until().filter(|_| self.is_under_caution(look)) {
            None => Caution::Off,
            Some(until) if until.saturating_sub(look.store_now()) <= LONGEST_CAUTION_MILLIS => Caution::On,
            Some(_) => Caution::TooLongToWait,
        };
        let (first, last) = (self.terms.nodes.start(), self.terms.nodes.end());
        let in_the_way = floors.iter().filter(|floor| floor.nodes.start() <= last && floor.nodes.end() >= first);
        let floor_ends_at = in_the_way.map(|floor| self.usable_from(floor.millis)).min();
        Pool { records, lower: free_lower, upper: free_upper, doubts_spares, caution, floor_ends_at }
    }

    /// When this generator can issue above a floor that `after` set. It may borrow its way there.
    fn usable_from(&self, floor: u64) -> u64 {
        // `build` waits for the generator's own floor after the claim.
        if self.terms.floor.as_ref().is_some_and(|own| own.millis >= floor) {
            return 0;
        }
        self.tick_after(floor).saturating_sub(self.word.rules.borrow_millis)
    }
}

impl Pool {
    /// The node to try, other than those in `raced_for`. `former` is the node that this generator last held.
    pub fn choose(&self, former: Option<u64>, raced_for: &[u64]) -> Option<(u64, Ground)> {
        let [lower, upper] = [&self.lower, &self.upper].map(|half| half.without(raced_for.iter().copied()));
        if self.caution == Caution::Off {
            // A lone claimant takes the lowest node. Rivals that all did so would lose to each other again and again.
            let pick = if raced_for.is_empty() { NodeSet::lowest } else { NodeSet::random };
            let own = former.filter(|&node| lower.contains(node));
            return Some((own.or_else(|| pick(&lower)).or_else(|| pick(&upper))?, Ground::Ordinary));
        }
        // A record that looks expired may have lost its renewals, and still have a live holder.
        let unreleased = self.records.values().filter(|record| record.holder().is_some()).map(Record::node);
        // At random, so that two claimants are unlikely to meet even if the first one's claim is lost too.
        match upper.without(unreleased).random() {
            Some(spare) if !self.doubts_spares => Some((spare, Ground::Spare)),
            _ if self.caution == Caution::On => None,
            // Claims fill a range from below, so a lost one is least likely to have taken the highest node.
            spare => Some((spare.or(upper.highest()).or(lower.highest())?, Ground::LastResort)),
        }
    }

    /// Whether only a period of caution keeps a claimant from a node.
    pub fn waits_for_caution(&self) -> bool {
        self.caution == Caution::On && self.lower.len() + self.upper.len() > 0
    }
}
