//! The rules that keep two holders of one node in disjoint ticks, whatever their clocks say.
//!
//! A record's `reserved_until` covers every ID ever issued on its node. A holder issues only in ticks after the value
//! it found (its *floor*), and up to the value it last had acknowledged (its *ceiling*).

mod first_claim;
mod keeper;
#[cfg(test)]
#[path = "../../tests/support/memory_store.rs"]
mod memory_store;
mod pace;
mod pin;
#[cfg(test)]
mod rules_tests;
#[cfg(test)]
mod simulation;
mod skew;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use keeper::Keeper;
use pace::Pace;
use skew::SkewGuard;

use crate::clock::millis;
use crate::store::{Holder, Record, Service, Store, StoreError, StoreErrorKind};
use crate::sys;
use crate::word::Word;

/// Stored numbers fit a signed `BIGINT`.
const BIGINT: u64 = u64::MAX >> 1;
/// How many races for a node one claim may lose before it counts the pool as full.
const MAX_RACES: usize = 1000;
/// How often a write is repeated after finding an earlier one of ours in its way.
const MAX_WRITES: usize = 3;

/// What the user asked for.
pub(crate) struct Terms {
    pub service: Service,
    pub nodes: RangeInclusive<u64>,
    pub length: Duration,
}

pub(crate) struct Lease {
    store: Box<dyn Store>,
    terms: Terms,
    word: Arc<Word>,
    holder: Holder,
    guard: SkewGuard,
    pace: Pace,
    /// Our last acknowledged write to the node we hold.
    held: Option<Record>,
    /// Whether a write since that one got no answer, and so may have landed or may still land.
    in_doubt: bool,
    /// The highest `reserved_until` acknowledged on any node.
    ceiling_millis: u64,
    /// While no node is held: the last tick that this generator must stay above.
    spent: Option<u64>,
}

pub(crate) enum Claim {
    Won,
    /// No node was free; these are the records in the way.
    Full(Vec<Record>),
}

impl Lease {
    pub fn new(store: Box<dyn Store>, terms: Terms, word: Arc<Word>, spent: Option<u64>) -> Self {
        let (host, ip) = sys::host_and_ip();
        let holder = Holder::new(&host, &ip, std::process::id());
        let guard = SkewGuard::new(word.clock.now(), word.clock.uptime(), terms.length);
        let pace = Pace::new(terms.length, Duration::from_millis(word.rules.borrow_millis));
        Self { store, terms, word, holder, guard, pace, held: None, in_doubt: false, ceiling_millis: 0, spent }
    }

    /// Renews the node held; if there is none, or it turns out lost, claims one.
    pub fn keep(&mut self) -> Result<(), StoreError> {
        if self.renew()? {
            return Ok(());
        }
        match self.claim()? {
            Claim::Won => Ok(()),
            Claim::Full(records) => Err(self.pool_full(&records)),
        }
    }

    /// Takes the lowest node whose floor has passed, and opens the sealed word on it.
    fn claim(&mut self) -> Result<Claim, StoreError> {
        let (layout, deadline) = (self.word.rules.layout, self.deadline());
        pin::check(self.store.as_mut(), &self.terms.service, &layout, deadline)?;
        let mut raced_for = HashSet::new();
        loop {
            let deadline = self.deadline();
            let listed = self.store.list(&self.terms.service, deadline)?.into_iter();
            let mut records: HashMap<_, _> = listed
                .map(|record| (record.node(), record))
                .filter(|(node, _)| self.terms.nodes.contains(node))
                .collect();
            let running = self.word.rules.running_tick(self.word.clock.now());
            let has_passed = |record: &Record| layout.tick_at(record.reserved_until_millis()) < running;
            let mut nodes = self.terms.nodes.clone();
            let free = nodes.find(|node| !raced_for.contains(node) && records.get(node).is_none_or(has_passed));

            // Before the verdict "full" too, as a wrong clock may be the cause of that.
            let wanted = self.wanted_until()?;
            let Some(node) = free.filter(|_| raced_for.len() < MAX_RACES) else {
                return Ok(Claim::Full(records.into_values().collect()));
            };
            let old = records.remove(&node);
            let floor = old.as_ref().map(Record::reserved_until_millis);
            // Not below the floor, which covers earlier holders' IDs. Not below our old ceiling either: a call that
            // read it long ago may yet use it on this node (`a_stalled_call_meets_its_old_word`).
            let until = wanted.max(floor.unwrap_or(0)).max(self.ceiling_millis);
            if let Some(record) = self.write(node, fresh_token(), old, until, Some(self.holder.clone()))? {
                let spent = floor.and_then(|floor| layout.tick_at(floor)).max(self.spent);
                let ceiling = self.hold(record);
                self.word.open(node, spent, ceiling);
                return Ok(Claim::Won);
            }
            raced_for.insert(node);
        }
    }

    /// `Ok(false)`: no node is held any more, and the word is sealed.
    fn renew(&mut self) -> Result<bool, StoreError> {
        let Some(held) = self.held.clone() else { return Ok(false) };
        // Never lower than before: after a step back of the clock, IDs already issued lie beyond `wanted_until`.
        let until = self.wanted_until()?.max(held.reserved_until_millis());
        match self.write(held.node(), held.token(), Some(held), until, Some(self.holder.clone()))? {
            Some(record) => {
                let ceiling = self.hold(record);
                self.word.raise_ceiling(ceiling);
            }
            None => (self.held, self.spent) = (None, Some(self.word.seal())),
        }
        Ok(self.held.is_some())
    }

    /// Seals the word, and hands back the ticks that it didn't use.
    pub fn release(&mut self) -> Result<(), StoreError> {
        let Some(held) = self.held.take() else { return Ok(()) };
        // The word was opened at the floor or above, so this covers earlier holders' IDs too.
        let until = self.word.rules.layout.end_of(self.word.seal());
        self.write(held.node(), held.token(), Some(held), until, None).map(drop)
    }

    /// Notes an acknowledged write, the only thing that may raise the ceiling. Returns the ceiling's tick.
    fn hold(&mut self, record: Record) -> u64 {
        self.ceiling_millis = record.reserved_until_millis();
        self.held = Some(record);
        self.word.rules.layout.tick_at(self.ceiling_millis).unwrap_or(0)
    }

    /// Replaces `expected`, or a later record with our `token`. `Ok(None)`: the node is someone else's.
    fn write(
        &mut self,
        node: u64,
        token: u64,
        mut expected: Option<Record>,
        until: u64,
        holder: Option<Holder>,
    ) -> Result<Option<Record>, StoreError> {
        let service = self.terms.service.clone();
        for _ in 0..MAX_WRITES {
            let version = expected.as_ref().map_or(0, Record::version).wrapping_add(1) & BIGINT;
            let new = Record::new(node, version, token, until, holder.clone());
            let outcome = self.store.compare_and_set(&service, expected.as_ref(), &new, self.deadline());
            self.in_doubt |= outcome.is_err();
            if outcome == Ok(true) {
                self.in_doubt = false;
                return Ok(Some(new));
            }
            // A write of ours may have landed unacknowledged. Seeing it doesn't prove it durable, so we write again.
            let found = match self.store.read(&service, node, self.deadline()) {
                Ok(Some(found)) if found.token() == token => found,
                Ok(_) => return outcome.map(|_| None),
                Err(error) => return outcome.and(Err(error)),
            };
            if expected.as_ref() == Some(&found) {
                outcome?;
                break;
            }
            // Our token but not our write: a copy of this process, restored from a snapshot, got there first.
            if !self.in_doubt {
                return Ok(None);
            }
            expected = Some(found);
        }
        let message =
            format!("the record of node {node} is busy: another process is writing it, or stopped while it was");
        Err(StoreError::new(StoreErrorKind::Unavailable, message))
    }

    /// One lease length from now, by a clock that passes the skew check.
    fn wanted_until(&mut self) -> Result<u64, StoreError> {
        let deadline = self.deadline();
        let store_millis = self.store.clock_millis(&self.terms.service, deadline)?;
        let now = self.word.clock.now();
        self.guard.check(now, self.word.clock.uptime(), store_millis)?;
        // A time before the epoch would cover no tick, while the lowest ceiling is tick 0.
        Ok(millis(now.saturating_add(self.terms.length)).max(self.word.rules.layout.epoch_millis()))
    }

    fn deadline(&self) -> Instant {
        Instant::now() + self.pace.call
    }
}

/// std seeds its hashers from the OS; the pid and time set apart forked children, which inherit the seed.
fn fresh_token() -> u64 {
    RandomState::new().hash_one((std::process::id(), sys::uptime())) & BIGINT
}
