//! The rules that keep two holders of one node in disjoint ticks.
//!
//! A record's `reserved_until` covers every ID ever issued on its node. A holder issues only in ticks after the value
//! it found (its *floor*), and up to the value it last had acknowledged (its *ceiling*). On a store that keeps its
//! writes that is enough, whatever any clock says: see `claim` and `renew`. For a store that loses some, `caution` and
//! `pool` add a second guard, which does rest on clocks.

mod calls;
mod caution;
mod claim;
mod first_claim;
mod journal;
mod keeper;
mod node_set;
mod note;
mod own_node;
mod pace;
mod pin;
mod pool;
mod prompter;
mod renew;
mod reservation;
#[cfg(test)]
mod scenarios;
#[cfg(test)]
mod simulation;
mod skew;
mod sweep;
mod unused;
mod waiting_room;
mod write;

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use calls::Calls;
use caution::Look;
use claim::Claim;
use journal::Journal;
pub(crate) use keeper::Keeper;
pub(crate) use note::Floor;
use note::Note;
pub use own_node::{OwnNode, reserve_own_node};
use pace::Pace;
pub use pin::pinned_layout;
pub use reservation::{reserve_nodes, unreserve_nodes};
pub(crate) use skew::MAX_SKEW_MILLIS;
use skew::SkewGuard;
pub(crate) use unused::Past;

use crate::clock::millis;
use crate::store::{Holder, Record, Service, Store, StoreError};
use crate::sys;
use crate::word::Word;

/// Stored numbers fit a signed `BIGINT`.
const BIGINT: u64 = u64::MAX >> 1;

pub(crate) const DEFAULT_LEASE: Duration = Duration::from_secs(10);

/// What the user asked for.
pub(crate) struct Terms {
    pub service: Service,
    pub nodes: RangeInclusive<u64>,
    pub length: Duration,
    /// What `after` sets for every node of the range.
    pub floor: Option<Floor>,
}

pub(crate) struct Lease {
    store: Calls,
    terms: Terms,
    word: Arc<Word>,
    holder: Holder,
    guard: SkewGuard,
    pace: Pace,
    journal: Journal,
    held: Option<Held>,
    /// The token of a write that wasn't acknowledged, and so may have landed or may still land.
    in_doubt: Option<u64>,
    /// The highest `reserved_until` acknowledged on any node.
    ceiling_millis: u64,
    /// While no node is held: the last tick that this generator must stay above, and the node that it had.
    spent: Option<u64>,
    former_node: Option<u64>,
    /// The service's note as of the last look at the store.
    note: Option<Note>,
    /// Records that `sweep` has yet to release.
    abandoned: Vec<Record>,
}

#[derive(Clone)]
struct Held {
    /// Our last acknowledged write.
    record: Record,
    /// The end of the latest period of caution at that time. If it has changed, the store may have lost writes since.
    caution_until: Option<u64>,
}

impl Lease {
    pub fn new(store: Box<dyn Store>, terms: Terms, word: Arc<Word>) -> Self {
        let (host, ip) = sys::host_and_ip();
        let pace = Pace::new(terms.length, Duration::from_millis(word.rules.borrow_millis));
        Self {
            store: Calls::new(store, pace.call),
            holder: Holder::new(&host, &ip, std::process::id()),
            guard: SkewGuard::new(word.clock.now(), word.clock.uptime(), terms.length),
            journal: Journal::new(terms.service.clone()),
            pace,
            terms,
            word,
            held: None,
            in_doubt: None,
            ceiling_millis: 0,
            spent: None,
            former_node: None,
            note: None,
            abandoned: Vec::new(),
        }
    }

    /// Renews the node held; if there is none, or it turns out lost, claims one.
    pub fn keep(&mut self) -> Result<(), StoreError> {
        if self.renew()? {
            return Ok(());
        }
        match self.claim()? {
            Claim::Won => Ok(()),
            Claim::Full(pool) => Err(self.pool_full(&pool)),
        }
    }

    /// Notes an acknowledged write, the only thing that may raise the ceiling. Returns the ceiling's tick.
    fn hold(&mut self, held: Held) -> u64 {
        self.ceiling_millis = held.record.reserved_until_millis();
        self.held = Some(held);
        self.journal.acknowledged();
        self.word.rules.layout.tick_at(self.ceiling_millis).unwrap_or(0)
    }

    /// One lease length from now.
    fn wanted_until(&self, look: &Look) -> u64 {
        // A time before the epoch would cover no tick, while the lowest ceiling is tick 0.
        (look.now + millis(self.terms.length)).min(BIGINT).max(self.word.rules.layout.epoch_millis())
    }

    /// Whether the tick that `time` falls in is over, by this host's clock.
    fn has_passed(&self, time: u64, look: &Look) -> bool {
        look.now >= self.tick_after(time)
    }

    /// The Unix millisecond at which the first tick after `time` starts.
    fn tick_after(&self, time: u64) -> u64 {
        let layout = &self.word.rules.layout;
        layout.start_of(layout.tick_at(time).map_or(0, |tick| tick.saturating_add(1)))
    }
}

fn fresh_token() -> u64 {
    sys::random() & BIGINT
}
