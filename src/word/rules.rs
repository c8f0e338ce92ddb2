//! The decision: which IDs follow a word at a given time. It is pure, so it is tested alone.

use std::time::Duration;

use crate::clock::millis;
use crate::error::Error;
use crate::layout::{Layout, mask};

/// Bit 63, which no generated ID has. A sealed word issues nothing.
pub(super) const SEALED: u64 = 1 << 63;

/// Consecutive IDs of one tick, each a [`Rules::step`] above the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Run {
    pub first: u64,
    pub count: u64,
}

/// The fields are in the order of use: see [`Word`](super::Word). Some are copied from the layout, so that starting a tick
/// needn't compute them.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Rules {
    /// What adds 1 to the sequence.
    pub step: u64,
    /// The sequence's bits, in place.
    pub(super) sequence: u64,
    sequence_shift: u32,
    time_shift: u32,
    /// The node's bits, in place.
    node: u64,
    /// The sequence bits that carry over into a new tick: none, or all but the top two when spreading.
    carried: u64,
    epoch_millis: u64,
    unit_millis: u64,
    last_tick: u64,
    pub tolerance_millis: u64,
    pub borrow_millis: u64,
    pub layout: Layout,
}

impl Rules {
    pub fn new(layout: Layout, tolerance: Duration, borrow: Duration, spread: bool) -> Self {
        let sequence_shift = layout.sequence_shift();
        let sequence = mask(layout.sequence_bits()) << sequence_shift;
        Self {
            step: 1 << sequence_shift,
            sequence,
            sequence_shift,
            time_shift: layout.time_shift(),
            node: layout.max_node() << layout.node_shift(),
            carried: if spread { sequence >> 2 } else { 0 },
            epoch_millis: layout.epoch_millis(),
            unit_millis: millis(layout.unit()),
            last_tick: layout.last_tick(),
            tolerance_millis: millis(tolerance),
            borrow_millis: millis(borrow),
            layout,
        }
    }

    /// What [`decide`](Self::decide) answers in the two plain cases: the clock is in the word's tick and that has room, or
    /// it is in a later tick that the lease covers. `None` leaves the case to `decide`.
    #[inline]
    pub fn decide_plainly(&self, word: u64, unix_millis: u64, ceiling: u64, want: u64) -> Option<Run> {
        let running = unix_millis.checked_sub(self.epoch_millis)?.checked_div(self.unit_millis)?;
        // The seal is left in, which puts a sealed word's tick beyond the last one.
        let tick = word >> self.time_shift;
        if running > tick && running <= ceiling.min(self.last_tick) {
            Some(self.start_of_tick(running, word, want))
        } else if running == tick {
            self.rest_of_tick(word, want)
        } else {
            None
        }
    }

    /// Up to `want` IDs, and at least 1, that may follow `word` when the clock reads `now`.
    pub fn decide(&self, word: u64, now: Duration, ceiling: u64, want: u64) -> Result<Run, Error> {
        let layout = &self.layout;
        if word >= SEALED {
            return Err(Error::LeaseExpired);
        }
        if self.leads_too_far(word, now) {
            return Err(match self.running_tick(now) {
                Some(_) => Error::ClockMovedBackwards { by: Duration::from_millis(self.lead_millis(word, now)) },
                None => Error::BeforeEpoch { epoch_millis: layout.epoch_millis() },
            });
        }

        let tick = self.tick(word);
        let new_tick = if let Some(running) = self.running_tick(now).filter(|&running| running > tick) {
            running
        } else if let Some(run) = self.rest_of_tick(word, want) {
            return Ok(run);
        } else {
            let usable_from = Duration::from_millis(layout.start_of(tick + 1).saturating_sub(self.borrow_millis));
            if now < usable_from {
                return Err(Error::SequenceExhausted { retry_after: usable_from - now });
            }
            tick + 1
        };

        if new_tick > layout.last_tick() {
            return Err(Error::EpochExhausted { last_millis: layout.last_millis() });
        }
        if new_tick > ceiling {
            return Err(Error::LeaseExpired);
        }
        Ok(self.start_of_tick(new_tick, word, want))
    }

    /// Up to `want` IDs at the start of `tick`, on the word's node.
    #[inline]
    fn start_of_tick(&self, tick: u64, word: u64, want: u64) -> Run {
        let first = (tick << self.time_shift) + (word & self.node) + ((word + self.step) & self.carried);
        // The `max` changes nothing, but lets the compiler drop the shift when one ID is wanted.
        Run { first, count: want.min(self.room_after(first).wrapping_add(1).max(1)) }
    }

    /// Up to `want` IDs that follow `word` in its own tick, unless that is full. A sealed word is always full.
    #[inline]
    pub fn rest_of_tick(&self, word: u64, want: u64) -> Option<Run> {
        if !word & self.sequence == 0 {
            return None;
        }
        // The `max` changes nothing, but lets the compiler drop the shift when one ID is wanted.
        Some(Run { first: word + self.step, count: want.min(self.room_after(word).max(1)) })
    }

    #[inline]
    fn room_after(&self, word: u64) -> u64 {
        (!word & self.sequence) >> self.sequence_shift
    }

    /// The run's last ID, which becomes the word.
    #[inline]
    pub fn last(&self, run: Run) -> u64 {
        run.first + (run.count - 1) * self.step
    }

    /// A word for `node` that issues nothing in `spent` or any tick before it.
    ///
    /// With no tick spent it stands for the node's very first ID, which is thus never issued.
    pub fn word_after(&self, spent: Option<u64>, node: u64) -> u64 {
        match spent {
            Some(tick) => self.pack(tick.min(self.layout.last_tick()), node) + self.sequence,
            None => self.pack(0, node),
        }
    }

    /// Whether an ID reserved earlier could still be reserved now, and so may be handed out.
    pub fn is_current(&self, id: u64, now: Duration) -> bool {
        self.running_tick(now) <= Some(self.tick(id)) && !self.leads_too_far(id, now)
    }

    /// How far the word's tick starts ahead of the clock.
    pub fn lead_millis(&self, word: u64, now: Duration) -> u64 {
        self.layout.start_of(self.tick(word)).saturating_sub(millis(now))
    }

    fn leads_too_far(&self, word: u64, now: Duration) -> bool {
        self.lead_millis(word, now) > self.tolerance_millis + self.borrow_millis
    }

    pub fn running_tick(&self, now: Duration) -> Option<u64> {
        self.layout.tick_at(millis(now))
    }

    pub fn tick(&self, word: u64) -> u64 {
        (word & !SEALED) >> self.layout.time_shift()
    }

    pub fn node(&self, word: u64) -> u64 {
        (word >> self.layout.node_shift()) & self.layout.max_node()
    }

    fn pack(&self, tick: u64, node: u64) -> u64 {
        (tick << self.layout.time_shift()) + (node << self.layout.node_shift())
    }
}
