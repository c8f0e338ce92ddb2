//! Which node a claimant tries next.
//!
//! Ordinary claims keep to the lower half of the range. So if the store loses a claim, that claim was for a node in the
//! lower half. The nodes of the upper half are *spares*. During a period of caution a claimant can take one at once,
//! because no lost claim has it. At other times spares are taken only when the lower half is full, so that reasoning
//! fails if the lower half is nearly full. Claimants then wait.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::Lease;
use super::caution::Look;
use super::node_set::NodeSet;
use super::note::Floor;
use crate::store::Record;

/// A claimant waits this long for a period of caution to end. It is enough for any lease of up to a minute.
pub(super) const LONGEST_CAUTION_MILLIS: u64 = 75_000;

/// One listing of the service's records, and the nodes that are free by it.
pub(super) struct Candidates {
    /// By node.
    pub records: HashMap<u64, Record>,
    /// The nodes of the lower half whose floors have passed, as far as the store knows.
    lower: NodeSet,
    /// The same of the upper half.
    upper: NodeSet,
    /// Whether a lost claim may have been for a spare after all.
    doubts_spares: bool,
    caution: Caution,
    /// If floors that `after` set are keeping nodes out of use: when the first of them stops doing so.
    pub floor_ends_at: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Caution {
    Off,
    On,
    TooLongToWait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ClaimKind {
    /// No period of caution is running.
    Ordinary,
    /// During a period of caution, of a spare that no lost claim can have taken.
    Spare,
    /// During a period that is too long to wait for, of a node that only looks free.
    LastResort,
}

impl Lease {
    pub(super) fn candidates(&self, mut listed: Vec<Record>, look: &Look) -> Candidates {
        listed.retain(|record| self.terms.nodes.contains(&record.node()));
        let (lower, upper) = halves(self.terms.nodes.clone(), &listed);

        // A node isn't free while its record, or a floor that `after` set, lies ahead of the clock.
        let in_use = nodes_where(&listed, |record| !self.has_passed(record.reserved_until_millis(), look));
        let floors = self.floors_in_the_way(look);
        let free_nodes_of = |half: &NodeSet| {
            half.without(in_use.iter().copied()).without_ranges(floors.iter().map(|floor| floor.nodes.clone()))
        };
        let free_lower = free_nodes_of(&lower);
        let free_upper = free_nodes_of(&upper);

        let has_no_spares = self.note.as_ref().is_some_and(|note| note.has_no_spares);
        Candidates {
            doubts_spares: has_no_spares || is_crowded(&lower, &free_lower, &listed),
            lower: free_lower,
            upper: free_upper,
            caution: self.caution(look),
            floor_ends_at: floors.iter().map(|floor| self.usable_from(floor.millis)).min(),
            records: listed.into_iter().map(|record| (record.node(), record)).collect(),
        }
    }

    fn caution(&self, look: &Look) -> Caution {
        match self.caution_until().filter(|_| self.is_under_caution(look)) {
            None => Caution::Off,
            Some(until) if until.saturating_sub(look.store_now()) <= LONGEST_CAUTION_MILLIS => Caution::On,
            Some(_) => Caution::TooLongToWait,
        }
    }

    /// The note's floors that reach into our range, and that we can't yet issue above.
    fn floors_in_the_way(&self, look: &Look) -> Vec<&Floor> {
        let floors = self.note.iter().flat_map(|note| &note.floors);
        floors.filter(|floor| floor.overlaps(&self.terms.nodes) && self.usable_from(floor.millis) > look.now).collect()
    }

    /// When this generator can issue above a floor that `after` set. By borrowing, it can do so before the clock is there.
    fn usable_from(&self, floor: u64) -> u64 {
        // A floor that is no higher than our own doesn't hold up the claim, because `build` waits for ours afterwards.
        if self.terms.floor.as_ref().is_some_and(|own| own.millis >= floor) {
            return 0;
        }
        self.tick_after(floor).saturating_sub(self.word.rules.borrow_millis)
    }
}

impl Candidates {
    /// The node to try next, leaving out those already `tried`. `former` is the node that this generator last held.
    pub fn choose(&self, former: Option<u64>, tried: &[u64]) -> Option<(u64, ClaimKind)> {
        let lower = self.lower.without(tried.iter().copied());
        let upper = self.upper.without(tried.iter().copied());

        if self.caution == Caution::Off {
            // A lone claimant takes the lowest node. If rivals all did so, they would lose to each other again and again.
            let pick = if tried.is_empty() { NodeSet::lowest } else { NodeSet::random };
            let own = former.filter(|&node| lower.contains(node));
            let node = own.or_else(|| pick(&lower)).or_else(|| pick(&upper))?;
            return Some((node, ClaimKind::Ordinary));
        }

        // A record that looks expired may have lost its renewals, and still have a live holder. So a spare is safe only
        // if it has no record, or a released one.
        let unreleased = self.records.values().filter(|record| record.holder().is_some()).map(Record::node);
        // At random, so that two claimants are unlikely to meet even if the first one's claim is lost too.
        match upper.without(unreleased).random() {
            Some(spare) if !self.doubts_spares => Some((spare, ClaimKind::Spare)),
            _ if self.caution == Caution::On => None,
            // Claims fill a range from below, so a lost one is least likely to have taken the highest node.
            spare => Some((spare.or(upper.highest()).or(lower.highest())?, ClaimKind::LastResort)),
        }
    }

    /// Whether nodes look free, and only a period of caution keeps a claimant from them.
    pub fn waits_for_caution(&self) -> bool {
        self.caution == Caution::On && self.lower.len() + self.upper.len() > 0
    }
}

pub(super) fn nodes_where(records: &[Record], test: impl Fn(&Record) -> bool) -> Vec<u64> {
    records.iter().filter(|record| test(record)).map(Record::node).collect()
}

/// The lower half of a range, and its spares.
///
/// Reserved nodes are left out first. Otherwise, reserving the lower half would send every ordinary claim to the spares.
pub(super) fn halves(range: RangeInclusive<u64>, records: &[Record]) -> (NodeSet, NodeSet) {
    NodeSet::new(range).without(nodes_where(records, Record::is_reserved)).halves()
}

/// Whether less than half of the lower half is free and has no holder. Lost claims may then have filled the rest of it,
/// and gone on to the spares.
pub(super) fn is_crowded(lower: &NodeSet, free_lower: &NodeSet, records: &[Record]) -> bool {
    let unreleased = nodes_where(records, |record| record.holder().is_some());
    2 * free_lower.without(unreleased).len() < lower.len()
}
