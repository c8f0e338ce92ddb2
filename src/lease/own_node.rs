//! Reserving one node for a generator that can't hold a lease, such as the function that `floeid sql` prints.

use std::ops::RangeInclusive;

use super::calls::Calls;
use super::caution::note_in;
use super::node_set::NodeSet;
use super::reservation::{CALL, earliest_and_latest_clock, next_version, wait_out_caution};
use super::{fresh_token, pin};
use crate::layout::Layout;
use crate::store::{Record, Service, Store, StoreError, StoreErrorKind, reservation};

/// Each new attempt means that another process took the node first, or that the store has changed.
const MAX_ATTEMPTS: usize = 64;

/// A node that no leased generator will use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnNode {
    /// The node's number.
    pub node: u64,
    /// The first Unix millisecond whose IDs no earlier user of the node can have issued.
    pub free_from_millis: u64,
}

/// Pins the layout, and reserves a free node of the range. With `may_reuse`, a node that is already reserved
/// for this purpose is returned instead.
///
/// # Errors
///
/// [`StoreErrorKind::PoolFull`] if no node is free. Otherwise as for [`reserve_nodes`](crate::reserve_nodes).
pub fn reserve_own_node(
    mut store: Box<dyn Store>,
    service: &Service,
    layout: &Layout,
    nodes: RangeInclusive<u64>,
    purpose: &str,
    may_reuse: bool,
) -> Result<OwnNode, StoreError> {
    let purpose = reservation::check_purpose(purpose)?;
    if nodes.is_empty() || *nodes.end() > layout.max_node() {
        let message = format!("the range of nodes must rise, and lie within 0 to {}", layout.max_node());
        return Err(StoreError::new(StoreErrorKind::InvalidInput, message));
    }
    for _ in 0..MAX_ATTEMPTS {
        wait_out_caution(&mut store, service)?;
        let now = earliest_and_latest_clock(&mut store, service)?.0;
        let mut calls = Calls::new(store, CALL);
        // Before the first look, as a service's first write changes the incarnation of a SQL store.
        pin::check(&mut calls, service, layout)?;
        let before = calls.checkup(service)?;
        let record = find_or_reserve(&mut calls, service, &nodes, purpose, may_reuse, now)?;
        let after = calls.checkup(service)?;
        store = calls.into_store();

        // As after a claim, the write counts only if the store is the same afterwards.
        let Some(record) = record.filter(|_| after.incarnation() == before.incarnation()) else { continue };
        // Like a claim, it starts above the node's record, any floor that `after` set, and any write that was lost.
        let note = note_in(&after, service)?.unwrap_or_default();
        let floors = note.floors.iter().filter(|floor| floor.nodes.contains(&record.node())).map(|floor| floor.millis);
        let used_until = floors.chain(note.caution_until).fold(reservation::floor_before(&record), u64::max);
        let first_tick = layout.tick_at(used_until).map_or(0, |tick| tick.saturating_add(1));
        return Ok(OwnNode { node: record.node(), free_from_millis: layout.start_of(first_tick) });
    }
    Err(none_free(service))
}

/// `None` if another process took the node first.
fn find_or_reserve(
    store: &mut Calls,
    service: &Service,
    nodes: &RangeInclusive<u64>,
    purpose: &str,
    may_reuse: bool,
    now: u64,
) -> Result<Option<Record>, StoreError> {
    let records = store.list(service)?;
    let is_ours = |record: &&Record| may_reuse && record.reserved_for().as_deref() == Some(purpose);
    if let Some(record) = records.iter().filter(is_ours).max_by_key(|record| record.node()) {
        return Ok(Some(record.clone()));
    }
    let taken = || records.iter().filter(|record| record.reserved_until_millis() >= now).map(Record::node);
    let (lower, upper) = NodeSet::new(nodes.clone()).halves();
    // Should the store lose this record, ordinary claims don't reach the upper half, and a later run is unlikely to draw
    // the same node.
    let node =
        upper.without(taken()).random().or(lower.without(taken()).highest()).ok_or_else(|| none_free(service))?;
    let old = records.iter().find(|record| record.node() == node);
    let floor = old.map_or(0, Record::reserved_until_millis);
    let new = reservation::record(node, next_version(old), fresh_token(), purpose, floor);
    Ok(store.compare_and_set(service, old, &new)?.then_some(new))
}

fn none_free(service: &Service) -> StoreError {
    let message = format!("service `{service}` has no free node to reserve: `floeid nodes` shows who has them");
    StoreError::new(StoreErrorKind::PoolFull, message)
}
