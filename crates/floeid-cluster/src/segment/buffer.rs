//! The segments that this process owns for one tag, and the switch from one to the next.
//!
//! A call *draws* a number by adding 1 to the counter `next`. That counter only rises, so no number is drawn twice, and
//! a later call draws a larger one. What is left to decide is whether the drawn number lies in a segment of ours.
//!
//! The lock-free path loads `limit` *before* it draws, and a number below that limit is ours. It can't be past the
//! segment's end, because the limit isn't. It can't be before the segment's start, because `next` had *jumped* to that
//! start before the limit was stored.
//!
//! Any other number becomes a *ticket*, which is *settled* under the lock: it is issued if it turns out to be ours, and
//! dropped for a new draw if it doesn't. Segments are switched under the same lock.
//!
//! The models named here are in `loom-tests/tests/segments.rs`.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
#[cfg(not(floeid_loom))]
use std::sync::{Mutex, MutexGuard, atomic::AtomicU64};

use crossbeam_utils::CachePadded;
#[cfg(floeid_loom)]
use {
    crate::AtomicU64,
    loom::sync::{Mutex, MutexGuard},
};

/// The limit while the running segment is used up, or there is none. No call draws then. Otherwise calls that fail
/// during an outage would keep raising `next`, which would waste the next segment's IDs and could even overflow.
const SHUT: u64 = 0;

pub(super) struct Buffer {
    /// The next number to be drawn. Relaxed everywhere: no other data is published through it, and all threads agree on
    /// the order of the changes to one atomic, which is the order of the IDs.
    next: CachePadded<AtomicU64>,
    /// Where the lock-free path ends: [`Stock::mark`], the end of the running segment, or [`SHUT`].
    limit: CachePadded<AtomicU64>,
    stock: Mutex<Stock>,
}

/// The part of the buffer that is behind the lock.
#[derive(Default)]
struct Stock {
    /// The running segment. If it follows earlier segments without a gap, this range includes them, so that a ticket
    /// drawn in one of those is still known to be ours.
    owned: Range<u64>,
    /// The prefetch mark, a tenth of the way into the running segment. When `next` gets here, the next segment is due.
    /// The limit stops here first, so that some call leaves the lock-free path and notices.
    mark: u64,
    /// The segments that were fetched ahead, in rising order.
    queued: VecDeque<Range<u64>>,
    /// The most IDs that a waiting call is short of.
    shortfall: u64,
}

/// The number that a call drew at or past the limit, or `None` if the buffer was shut. The call keeps it while it
/// waits, since the next segment may turn out to hold that number.
pub(super) struct Ticket(Option<u64>);

impl Buffer {
    pub(super) fn new() -> Self {
        Self {
            next: CachePadded::new(AtomicU64::new(0)),
            limit: CachePadded::new(AtomicU64::new(SHUT)),
            stock: Mutex::new(Stock::default()),
        }
    }

    /// The lock-free path. It returns an ID, or a ticket for [`settle`](Self::settle).
    #[inline]
    pub(super) fn draw(&self) -> Result<u64, Ticket> {
        // Acquire: a call that sees a segment's limit must also see that `next` has jumped to that segment's start. If
        // not, it could draw a number from the gap before the segment (model: `a_limit_brings_its_jump_along`).
        let limit = self.limit.load(Acquire);
        if limit == SHUT {
            return Err(Ticket(None));
        }
        let id = self.next.fetch_add(1, Relaxed);
        if id < limit { Ok(id) } else { Err(Ticket(Some(id))) }
    }

    /// Turns a ticket into an ID. `None` if the buffer is empty: the caller then waits for the next segment, and calls
    /// again with the same ticket.
    pub(super) fn settle(&self, ticket: &mut Ticket) -> Option<u64> {
        let mut stock = self.stock();
        let id = loop {
            // A number before the owned range may lie in a gap between our segments, and belong to another process.
            ticket.0.take_if(|id| *id < stock.owned.start);
            let drawn = match ticket.0 {
                Some(id) => Some(id),
                None => self.draw_within(&stock, 1).map(|ids| ids.start),
            };
            if let Some(id) = drawn.filter(|id| *id < stock.owned.end) {
                break Some(id);
            }
            // The running segment is used up.
            if !self.switch(&mut stock) {
                stock.shortfall = stock.shortfall.max(1);
                break None;
            }
        };
        self.publish(&stock);
        id
    }

    /// Moves `count` IDs to `taken`, and returns how many are still missing.
    ///
    /// It takes nothing unless there seem to be enough, so that a batch which can't be filled leaves the buffer to
    /// smaller calls. It can still end up with only some, because other threads draw without the lock meanwhile.
    pub(super) fn take(&self, mut count: u64, taken: &mut Vec<Range<u64>>) -> u64 {
        let mut stock = self.stock();
        let left_in_running = stock.owned.end.saturating_sub(self.next.load(Relaxed));
        let available = left_in_running + stock.queued_ids();
        while (1..=available).contains(&count) {
            if let Some(ids) = self.draw_within(&stock, count) {
                count -= ids.end - ids.start;
                taken.push(ids);
            } else if !self.switch(&mut stock) {
                break;
            }
        }
        if count > 0 {
            let short_by = count.saturating_sub(available).max(1);
            stock.shortfall = stock.shortfall.max(short_by);
        }
        self.publish(&stock);
        count
    }

    /// If another segment is due, the fewest IDs that it should hold. That is 0 when no call is waiting.
    pub(super) fn demand(&self) -> Option<u64> {
        let stock = self.stock();
        let is_running_low = stock.queued.is_empty() && self.next.load(Relaxed) >= stock.mark;
        if is_running_low || stock.shortfall > 0 { Some(stock.shortfall) } else { None }
    }

    /// Adds a segment, which must lie above all earlier ones. It clears the shortfall: a waiting call that still lacks
    /// IDs sets that again at its next attempt.
    pub(super) fn deliver(&self, segment: Range<u64>) {
        let mut stock = self.stock();
        stock.queued.push_back(segment);
        stock.shortfall = 0;
    }

    /// Gives up every buffered ID.
    pub(super) fn discard(&self) {
        let mut stock = self.stock();
        stock.queued.clear();
        stock.owned.start = stock.owned.end;
        self.next.fetch_max(stock.owned.end, Relaxed);
        self.publish(&stock);
    }

    /// The IDs not yet handed out, in order.
    pub(super) fn contents(&self) -> Vec<Range<u64>> {
        let stock = self.stock();
        let next = self.next.load(Relaxed);
        let segments = std::iter::once(&stock.owned).chain(&stock.queued);
        segments.map(|ids| ids.start.max(next)..ids.end).filter(|ids| !ids.is_empty()).collect()
    }

    /// Draws up to `count` IDs without passing the end of the running segment. `None` if that is used up.
    fn draw_within(&self, stock: &Stock, count: u64) -> Option<Range<u64>> {
        let end_from = |start: u64| stock.owned.end.min(start + count);
        let advance = |start| if start < stock.owned.end { Some(end_from(start)) } else { None };
        let start = self.next.fetch_update(Relaxed, Relaxed, advance).ok()?;
        Some(start..end_from(start))
    }

    /// Makes the first queued segment the running one. False if none is queued.
    fn switch(&self, stock: &mut Stock) -> bool {
        let Some(segment) = stock.queued.pop_front() else { return false };
        // The jump must never lower `next`. Calls may already hold tickets inside the new segment, and those numbers
        // would be drawn a second time (model: `switch_without_a_gap`).
        self.next.fetch_max(segment.start, Relaxed);
        if segment.start != stock.owned.end {
            stock.owned.start = segment.start;
        }
        stock.owned.end = segment.end;
        stock.mark = segment.start + (segment.end - segment.start) / 10 + 1;
        true
    }

    /// Stores the limit that fits `stock`.
    fn publish(&self, stock: &Stock) {
        let limit = match self.next.load(Relaxed) {
            next if next >= stock.owned.end => SHUT,
            next if next < stock.mark => stock.mark,
            _ => stock.owned.end,
        };
        // Release: pairs with the load in `draw` (model: `a_limit_brings_its_jump_along`).
        self.limit.store(limit, Release);
    }

    fn stock(&self) -> MutexGuard<'_, Stock> {
        self.stock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stock {
    fn queued_ids(&self) -> u64 {
        self.queued.iter().map(|ids| ids.end - ids.start).sum()
    }
}
