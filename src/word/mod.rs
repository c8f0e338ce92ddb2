//! The algorithm: one atomic word that holds the last ID issued, and the CAS loops that advance it.
//!
//! Every ID comes from a CAS that raises the word, so no two calls get the same one and a later call gets a larger
//! one. That needs no memory ordering at all. The orderings below keep a call from judging one value by a stale view
//! of another; each names the loom model that fails without it. Nothing here waits, locks or allocates.

mod counters;
mod fixed_nodes;
mod rules;
#[cfg(test)]
mod rules_tests;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use counters::TickCounter;
use rules::SEALED;
pub(crate) use rules::{Rules, Run};

use crate::clock::{Hint, Reading, Source, millis};
use crate::error::Error;
use crate::sys::{self, AtomicU64, fork};

/// In `owner`: no process may use the word any more.
const CLOSED: u64 = u64::MAX;

/// A call that comes after a pause finds none of this in the cache. So the fields that it needs come first, in a fixed
/// order and on as few cache lines as they can.
#[repr(C, align(128))]
pub(crate) struct Word {
    /// The last ID issued: tick, node and sequence in their final places. Bit 63 seals it. All the generators of one
    /// fixed node share it.
    last: Arc<CachePadded<AtomicU64>>,
    /// While the clock finds this fresh, the word's tick isn't over. One value, so it can't tear.
    fresh_until: AtomicU64,
    /// The fork generation that may use the word, or [`CLOSED`]. Relaxed throughout: the seal is what stops a call
    /// that is already under way. A claim that races with `close` can undo its seal, so a release seals again.
    owner: AtomicU64,
    /// The last tick that the lease covers. It never falls, not even when the node changes.
    ceiling: AtomicU64,
    pub clock: Source,
    pub rules: Rules,
    pub full_ticks: TickCounter,
    pub backward_steps: TickCounter,
}

/// IDs that now belong to the caller, and how long their tick is known to last.
#[derive(Clone, Copy)]
pub(crate) struct Reserved {
    pub run: Run,
    pub fresh_until: u64,
}

impl Word {
    /// A sealed word; [`Word::open`] gives it a node.
    pub fn new(rules: Rules, clock: Source) -> Self {
        Self {
            last: Arc::new(CachePadded::new(AtomicU64::new(SEALED + rules.sequence))),
            fresh_until: AtomicU64::new(Source::STALE),
            owner: AtomicU64::new(fork::generation()),
            ceiling: AtomicU64::new(0),
            clock,
            rules,
            full_ticks: TickCounter::default(),
            backward_steps: TickCounter::default(),
        }
    }

    /// The fast path: up to `want` more IDs of the word's tick, if that is still running and has room. Otherwise it
    /// returns the hint that it took, for [`Word::reserve_plainly`].
    ///
    /// It never changes the tick and never reports an error, so it needs neither the time nor the ceiling.
    #[inline]
    pub fn reserve_in_tick(&self, want: u64) -> Result<Reserved, Hint> {
        loop {
            // Acquire, with the Release in `commit`: the word read below is at least the one this value vouches for.
            // Otherwise an ID could get the stamp of a tick long past. No model shows it: loom never lets a load see a
            // store that comes after the same thread's next CAS, as the language does.
            let fresh_until = self.fresh_until.load(Acquire);
            if !self.is_ours() {
                // Any hint will do, as the other paths refuse this call too.
                return Err(fresh_until);
            }
            let (hint, is_fresh) = self.clock.check(fresh_until);
            if !is_fresh {
                return Err(hint);
            }
            // Relaxed: a stale word fails the CAS, and a CAS of any ordering passes on the Release that began the tick.
            let word = self.last.load(Relaxed);
            let run = self.rules.rest_of_tick(word, want).ok_or(hint)?;
            if self.last.compare_exchange_weak(word, self.rules.last(run), Relaxed, Relaxed).is_ok() {
                return Ok(Reserved { run, fresh_until });
            }
            sys::back_off();
        }
    }

    /// The short path, for a call that may have to start a tick: up to `want` IDs in the plain cases. It reports no
    /// error, and leaves every other case to [`Word::reserve`].
    ///
    /// At a low call rate every call comes here with nothing in the cache, so all of it is inlined into one function.
    #[inline(always)]
    pub fn reserve_plainly(&self, want: u64, hint: Hint) -> Option<Reserved> {
        loop {
            // Relaxed: a stale word fails the CAS, and no error rests on this one. It may be a new node's word, paired below
            // with the old node's ceiling. That is safe, as the ceiling never falls.
            let word = self.last.load(Relaxed);
            let Reading { now, fresh_until } = self.clock.read_after(hint);
            let run = self.rules.decide_plainly(word, millis(now), self.ceiling_if_ours()?, want)?;
            if self.commit(word, run, fresh_until) {
                return Some(Reserved { run, fresh_until });
            }
            sys::back_off();
        }
    }

    /// The slow path: up to `want` IDs by the true time. A refusal leaves the word as it was.
    pub fn reserve(&self, want: u64) -> Result<Reserved, Error> {
        loop {
            let (word, Reading { now, fresh_until }, ceiling) = self.observe()?;
            let decision = self.rules.decide(word, now, ceiling, want);
            if self.rules.lead_millis(word, now) > self.rules.borrow_millis {
                self.backward_steps.note(self.rules.tick(word));
            }
            if let Err(Error::SequenceExhausted { .. }) = decision {
                self.full_ticks.note(self.rules.tick(word));
            }
            let run = decision?;
            if self.commit(word, run, fresh_until) {
                return Ok(Reserved { run, fresh_until });
            }
            sys::back_off();
        }
    }

    /// Takes `run`, which was decided by a reading of the clock, if the word is still `word`.
    #[inline]
    fn commit(&self, word: u64, run: Run, fresh_until: u64) -> bool {
        // Release: whoever sees this tick reads the clock after we did (`never_a_false_step_back`).
        let is_won = self.last.compare_exchange_weak(word, self.rules.last(run), Release, Relaxed).is_ok();
        // Only after the CAS, or it would vouch for the old tick (`stamps_are_never_stale`). The OS clock has no use
        // for it, and each of its calls would take this cache line from the other threads.
        if is_won && self.clock.has_hints() {
            self.fresh_until.store(fresh_until, Release);
        }
        is_won
    }

    /// What a decision rests on, read in the one order that gives no false error.
    fn observe(&self) -> Result<(u64, Reading, u64), Error> {
        // The word before the clock, and Acquire: the clock then reads no earlier than it did for whoever wrote the
        // word (`never_a_false_step_back`).
        let word = self.last.load(Acquire);
        self.check_owner()?;
        let reading = self.clock.read();
        Ok((word, reading, self.ceiling_if_ours().ok_or(Error::Closed)?))
    }

    /// To be called after the clock was read. `close` doesn't seal a word that other generators share, so this is what
    /// keeps a call that stalled across it from issuing in a later tick.
    #[inline]
    fn ceiling_if_ours(&self) -> Option<u64> {
        // Acquire, with the Release in `raise_ceiling`: a call that sees a new node's ceiling also sees the seal, so
        // its CAS on the old node's word fails. No model shows it, for the reason given in `reserve_in_tick`.
        self.is_ours().then(|| self.ceiling.load(Acquire))
    }

    /// Whether the word is neither closed nor inherited through a fork.
    #[inline]
    fn is_ours(&self) -> bool {
        self.owner.load(Relaxed) == fork::generation()
    }

    /// Whether a [`Reserved::fresh_until`] still holds, in a process that may issue.
    #[inline]
    pub fn is_fresh(&self, fresh_until: u64) -> bool {
        self.is_ours() && self.clock.check(fresh_until).1
    }

    /// A new `fresh_until` for a reserved ID, if by the true time its tick is still current.
    pub fn confirm(&self, id: u64) -> Option<u64> {
        self.check_owner().ok()?;
        let Reading { now, fresh_until } = self.clock.read();
        self.rules.is_current(id, now).then_some(fresh_until)
    }

    pub fn check_owner(&self) -> Result<(), Error> {
        match self.owner.load(Relaxed) {
            CLOSED => Err(Error::Closed),
            owner if owner == fork::generation() => Ok(()),
            _ => Err(Error::Forked),
        }
    }

    /// Stops all issuing, calls under way included, and returns the last tick used. It also fills the sequence, which
    /// spares the fast path a test; that alone would not stop a call on a word that is already full
    /// (`release_covers_every_id`).
    pub fn seal(&self) -> u64 {
        // Release: whoever meets the seal of a `close` reports that, not an expired lease (`close_stops_every_call`).
        // No Acquire: a read-modify-write always sees the latest word.
        self.rules.tick(self.last.fetch_or(SEALED + self.rules.sequence, Release))
    }

    /// Gives a sealed word a node, on which it may issue in the ticks after `spent` up to `ceiling`.
    pub fn open(&self, node: u64, spent: Option<u64>, ceiling: u64) {
        self.raise_ceiling(ceiling);
        // Release: a slow path that sees this word sees its ceiling, and a clock that has passed its floor
        // (`a_new_node_brings_no_false_step_back`).
        self.last.swap(self.rules.word_after(spent, node), Release);
    }

    /// Makes sure that an open word on `node` issues nothing more in `spent` or any tick before it.
    pub fn skip_through(&self, spent: Option<u64>, node: u64) {
        // Release, for the reason given in `open`. A sealed word is above every other, so it stays sealed.
        self.last.fetch_max(self.rules.word_after(spent, node), Release);
    }

    pub fn raise_ceiling(&self, ceiling: u64) {
        // Release: see `ceiling_if_ours`.
        self.ceiling.store(ceiling, Release);
    }

    pub fn close(&self) {
        self.disown();
        self.seal();
    }

    /// Refuses every call that starts from now on.
    fn disown(&self) {
        self.owner.store(CLOSED, Relaxed);
    }

    /// What `reserve` would answer now, without reserving.
    pub fn probe(&self) -> Result<(), Error> {
        let (word, reading, ceiling) = self.observe()?;
        self.rules.decide(word, reading.now, ceiling, 1).map(drop)
    }

    /// The word's tick. Relaxed, like the two below: they only inform.
    pub fn tick(&self) -> u64 {
        self.rules.tick(self.last.load(Relaxed))
    }

    /// The node, unless the word is sealed.
    pub fn node(&self) -> Option<u64> {
        Some(self.last.load(Relaxed)).filter(|&word| word & SEALED == 0).map(|word| self.rules.node(word))
    }

    pub fn ceiling(&self) -> u64 {
        self.ceiling.load(Relaxed)
    }
}
