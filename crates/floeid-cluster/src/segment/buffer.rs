//! The segments this process owns for one tag, and the switch from one to the next.
//!
//! `next` only ever rises, so each number is drawn from it once, and a later call draws a larger one. What is left to
//! decide is whether a drawn number is ours. Below a `limit` that was loaded *before* the draw, it is: `next` reached
//! that segment's start before the limit was published. Any other number is a ticket, and is settled under the lock.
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

/// The limit of an empty buffer. Nobody draws then, so failing calls neither burn future IDs nor wrap `next`.
const SHUT: u64 = 0;

pub(super) struct Buffer {
    /// Relaxed everywhere: it publishes nothing, and its own order of modification is the order of the IDs.
    next: CachePadded<AtomicU64>,
    /// Where the lock-free path ends: the prefetch mark, the end of the segment, or `SHUT`.
    limit: CachePadded<AtomicU64>,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    /// The segment being served, joined with those before it as far as they touch.
    owned: Range<u64>,
    /// The next segment is due when `next` gets here.
    mark: u64,
    queued: VecDeque<Range<u64>>,
    /// The most IDs that a waiting call is short of.
    shortfall: u64,
}

/// The number, if any, that a call drew past the limit. Kept while the call waits, since the next segment may hold it.
pub(super) struct Ticket(Option<u64>);

impl Buffer {
    pub(super) fn new() -> Self {
        Self {
            next: CachePadded::new(AtomicU64::new(0)),
            limit: CachePadded::new(AtomicU64::new(SHUT)),
            stock: Mutex::new(Stock::default()),
        }
    }

    /// The lock-free path.
    #[inline]
    pub(super) fn draw(&self) -> Result<u64, Ticket> {
        // Acquire: whoever sees a segment's limit draws after the jump to its start (`a_limit_brings_its_jump_along`).
        let limit = self.limit.load(Acquire);
        if limit == SHUT {
            return Err(Ticket(None));
        }
        let id = self.next.fetch_add(1, Relaxed);
        if id < limit { Ok(id) } else { Err(Ticket(Some(id))) }
    }

    /// Finishes a draw. With `None`, the caller tries again with the same ticket after the next delivery.
    pub(super) fn settle(&self, ticket: &mut Ticket) -> Option<u64> {
        let mut stock = self.stock();
        let id = loop {
            // A number that a switch jumped over belongs to another process.
            ticket.0.take_if(|id| *id < stock.owned.start);
            let drawn = ticket.0.or_else(|| self.cut(&stock, 1).map(|ids| ids.start));
            if let Some(id) = drawn.filter(|id| *id < stock.owned.end) {
                break Some(id);
            }
            if !self.switch(&mut stock) {
                stock.shortfall = stock.shortfall.max(1);
                break None;
            }
        };
        self.publish(&stock);
        id
    }

    /// Moves `count` IDs to `taken`, and returns how many are still missing. Takes nothing unless there seem to be
    /// enough, so that a batch which can't be filled leaves the buffer to smaller calls.
    pub(super) fn take(&self, mut count: u64, taken: &mut Vec<Range<u64>>) -> u64 {
        let mut stock = self.stock();
        let available = stock.owned.end.saturating_sub(self.next.load(Relaxed)) + stock.queued_ids();
        while (1..=available).contains(&count) {
            if let Some(ids) = self.cut(&stock, count) {
                count -= ids.end - ids.start;
                taken.push(ids);
            } else if !self.switch(&mut stock) {
                break;
            }
        }
        if count > 0 {
            stock.shortfall = stock.shortfall.max(count.saturating_sub(available)).max(1);
        }
        self.publish(&stock);
        count
    }

    /// The fewest IDs the next segment should hold, if it is due.
    pub(super) fn demand(&self) -> Option<u64> {
        let stock = self.stock();
        let low = stock.queued.is_empty() && self.next.load(Relaxed) >= stock.mark;
        (low || stock.shortfall > 0).then_some(stock.shortfall)
    }

    /// Adds a segment, which must lie above all earlier ones. Calls that are still short say so again.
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

    /// Draws up to `count` IDs without passing the end of the segment.
    fn cut(&self, stock: &Stock, count: u64) -> Option<Range<u64>> {
        let end_from = |start: u64| stock.owned.end.min(start + count);
        let advance = |start| (start < stock.owned.end).then(|| end_from(start));
        self.next.fetch_update(Relaxed, Relaxed, advance).ok().map(|start| start..end_from(start))
    }

    /// Leaves a used-up segment for the next, if there is one.
    fn switch(&self, stock: &mut Stock) -> bool {
        let Some(segment) = stock.queued.pop_front() else { return false };
        // Never downward: tickets may already reach into the segment (`switch_without_a_gap`).
        self.next.fetch_max(segment.start, Relaxed);
        if segment.start != stock.owned.end {
            stock.owned.start = segment.start;
        }
        stock.owned.end = segment.end;
        stock.mark = segment.start + (segment.end - segment.start) / 10 + 1;
        true
    }

    fn publish(&self, stock: &Stock) {
        let limit = match self.next.load(Relaxed) {
            next if next >= stock.owned.end => SHUT,
            next if next < stock.mark => stock.mark,
            _ => stock.owned.end,
        };
        // Release: pairs with the load in `draw` (`a_limit_brings_its_jump_along`).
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
