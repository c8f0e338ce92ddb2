//! Reserving one node for a generator that can't hold a lease, such as the function that `floeid sql` prints.

use std::ops::RangeInclusive;

use super::calls::Calls;
use super::caution::note_in;
use super::node_set::NodeSet;
use super::reservation::{CALL, earliest_and_latest_clock, next_version, wait_out_caution};
use super::{fresh_token, pin};
use crate::layout::Layout;
use crate::store::{Record, Service, Store, StoreError, StoreErrorKind, reservation};

/// Each new attempt means that another process took the node first.
const MAX_ATTEMPTS: usize = 64;

/// A node that no leased generator will use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnNode {
    /// The node's number.
    pub node: u64,
    /// The first Unix millisecond whose IDs no earlier user of the node can have issued.
    pub free_from_millis: u64,
}

/// Pins the layout, and reserves the highest free node of the range. With `may_reuse`, a node that is already reserved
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
    wait_out_caution(&mut store, service)?;
    let now = earliest_and_latest_clock(&mut store, service)?.0;
    let mut store = Calls::new(store, CALL);
    pin::check(&mut store, service, layout)?;

    for _ in 0..MAX_ATTEMPTS {
        let records = store.list(service)?;
        let is_ours = |record: &&Record| may_reuse && record.reserved_for().as_deref() == Some(purpose);
        let record = match records.iter().filter(is_ours).max_by_key(|record| record.node()) {
            Some(record) => record.clone(),
            None => {
                let taken = records.iter().filter(|record| record.reserved_until_millis() >= now).map(Record::node);
                let node = NodeSet::new(nodes.clone()).without(taken).highest().ok_or_else(|| none_free(service))?;
                let old = records.iter().find(|record| record.node() == node);
                let floor = old.map_or(0, Record::reserved_until_millis);
                let new = reservation::record(node, next_version(old), fresh_token(), purpose, floor);
                if !store.compare_and_set(service, old, &new)? {
                    continue;
                }
                new
            }
        };

        // Like a claim, it starts above the node's record, any floor that `after` set, and any write that was lost.
        let note = note_in(&store.checkup(service)?, service)?.unwrap_or_default();
        let floors = note.floors.iter().filter(|floor| floor.nodes.contains(&record.node())).map(|floor| floor.millis);
        let used_until = floors.chain(note.caution_until).fold(reservation::floor_before(&record), u64::max);
        let first_tick = layout.tick_at(used_until).map_or(0, |tick| tick.saturating_add(1));
        return Ok(OwnNode { node: record.node(), free_from_millis: layout.start_of(first_tick) });
    }
    Err(none_free(service))
}

fn none_free(service: &Service) -> StoreError {
    let message = format!("service `{service}` has no free node to reserve: `floeid nodes` shows who has them");
    StoreError::new(StoreErrorKind::PoolFull, message)
}
