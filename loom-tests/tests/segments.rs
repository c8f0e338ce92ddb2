//! Models of a tag's buffer, above all of its switch from one segment to the next.
//!
//! loom runs each model many times, and pauses the callers at different steps in each run. The opening comment of
//! `buffer.rs` explains the words draw, limit, jump and ticket.

#[path = "../../crates/floeid-cluster/src/segment/buffer.rs"]
mod buffer;

use std::cell::Cell;
use std::ops::{Deref, Range};
use std::sync::atomic::Ordering;

use buffer::Buffer;
use loom::sync::Arc;
use loom::thread::{self, JoinHandle};

loom::thread_local! {
    // The lowest number that this thread's last draw could have got.
    static EARLIEST_DRAW: Cell<u64> = Cell::new(0);
}

/// The atomic that `buffer.rs` is compiled with here. It makes up for a case that loom doesn't explore.
///
/// In loom, `fetch_add` always reads the newest value. The memory model also lets it be ordered before a write that its
/// thread hasn't synchronised with. A plain load in loom does return such older values. So each draw first makes a
/// load, and keeps the result in `EARLIEST_DRAW` for a model to check.
struct AtomicU64(loom::sync::atomic::AtomicU64);

impl AtomicU64 {
    fn new(value: u64) -> Self {
        Self(value.into())
    }

    fn fetch_add(&self, amount: u64, ordering: Ordering) -> u64 {
        EARLIEST_DRAW.with(|earliest| earliest.set(self.0.load(Ordering::Relaxed)));
        self.0.fetch_add(amount, ordering)
    }
}

impl Deref for AtomicU64 {
    type Target = loom::sync::atomic::AtomicU64;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

fn model(check: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(3);
    builder.check(check);
}

fn next_id(buffer: &Buffer) -> Option<u64> {
    buffer.draw().map_or_else(|mut ticket| buffer.settle(&mut ticket), Some)
}

/// A buffer that was given `segments` and has served the first ID, so its lock-free path is open.
fn serving(segments: &[Range<u64>]) -> Arc<Buffer> {
    let buffer = Buffer::new();
    segments.iter().for_each(|segment| buffer.deliver(segment.clone()));
    assert_eq!(next_id(&buffer), Some(segments[0].start));
    Arc::new(buffer)
}

fn calls(buffer: &Buffer, count: usize) -> Vec<u64> {
    (0..count).map(|_| next_id(buffer).expect("enough IDs are buffered")).collect()
}

fn spawn<T: 'static>(buffer: &Arc<Buffer>, work: fn(&Buffer) -> T) -> JoinHandle<T> {
    let buffer = Arc::clone(buffer);
    thread::spawn(move || work(&buffer))
}

/// All the callers' IDs, sorted. It checks that each caller's IDs rise, and that no ID came twice.
fn merged(callers: &[Vec<u64>]) -> Vec<u64> {
    assert!(callers.iter().all(|ids| ids.is_sorted()), "{callers:?}");
    let mut all = callers.concat();
    all.sort_unstable();
    assert!(all.is_sorted_by(|a, b| a < b), "a repeat in {callers:?}");
    all
}

fn assert_owned(ids: &[u64], segments: &[Range<u64>]) {
    assert!(ids.iter().all(|id| segments.iter().any(|segment| segment.contains(id))), "{ids:?} is not all ours");
}

#[test]
fn switch_across_a_gap() {
    model(|| {
        let segments = [10..12, 20..24];
        let buffer = serving(&segments);
        let other = spawn(&buffer, |buffer| calls(buffer, 2));
        let ids = merged(&[calls(&buffer, 2), other.join().unwrap()]);
        assert_owned(&ids, &segments);
        assert!(next_id(&buffer).is_none_or(|last| last > ids[3]));
    });
}

/// A call that sees the second segment's limit must draw from that segment, and never from the gap before it.
#[test]
fn a_limit_brings_its_jump_along() {
    model(|| {
        let buffer = serving(&[10..11, 20..30]);
        let other = spawn(&buffer, |buffer| buffer.draw().ok().map(|_| EARLIEST_DRAW.with(Cell::get)));
        assert_eq!(next_id(&buffer), Some(20));
        let earliest = other.join().unwrap();
        assert!(earliest.is_none_or(|id| id >= 20), "the draw could have given {earliest:?}");
    });
}

/// When segments follow each other without a gap, a switch neither skips a number nor repeats one.
#[test]
fn switch_without_a_gap() {
    model(|| {
        let buffer = serving(&[10..12, 12..13, 13..16]);
        let other = spawn(&buffer, |buffer| calls(buffer, 2));
        assert_eq!(merged(&[calls(&buffer, 2), other.join().unwrap()]), [11, 12, 13, 14]);
        assert_eq!(next_id(&buffer), Some(15));
    });
}

#[test]
fn a_caller_sleeps_through_two_switches() {
    model(|| {
        let segments = [10..12, 13..14, 15..19];
        let buffer = serving(&segments);
        let sleeper = spawn(&buffer, |buffer| calls(buffer, 1));
        assert_owned(&merged(&[calls(&buffer, 3), sleeper.join().unwrap()]), &segments);
    });
}

#[test]
fn three_callers_meet_at_the_end() {
    model(|| {
        let segments = [10..12, 13..17];
        let buffer = serving(&segments);
        let [a, b] = [(); 2].map(|()| spawn(&buffer, |buffer| calls(buffer, 1)));
        assert_owned(&merged(&[calls(&buffer, 1), a.join().unwrap(), b.join().unwrap()]), &segments);
    });
}

#[test]
fn a_batch_spans_the_switch() {
    model(|| {
        let segments = [10..13, 20..25];
        let buffer = serving(&segments);
        let other = spawn(&buffer, |buffer| calls(buffer, 2));
        let mut taken = Vec::new();
        assert_eq!(buffer.take(3, &mut taken), 0);
        let ids = merged(&[taken.into_iter().flatten().collect(), other.join().unwrap()]);
        assert_eq!(ids.len(), 5);
        assert_owned(&ids, &segments);
    });
}

#[test]
fn a_ticket_waits_for_the_delivery() {
    model(|| {
        let buffer = serving(std::slice::from_ref(&(10..12)));
        let attempt = |buffer: &Buffer| buffer.draw().or_else(|mut ticket| buffer.settle(&mut ticket).ok_or(ticket));
        let other = spawn(&buffer, attempt);
        let first = attempt(&buffer);
        buffer.deliver(12..16);
        let attempts = [first, attempt(&buffer), other.join().unwrap()];
        let ids =
            attempts.map(|outcome| vec![outcome.unwrap_or_else(|mut ticket| buffer.settle(&mut ticket).unwrap())]);
        assert_eq!(merged(&ids), [11, 12, 13]);
    });
}

#[test]
fn failing_calls_stop_drawing() {
    model(|| {
        let buffer = serving(std::slice::from_ref(&(10..12)));
        let attempts = |buffer: &Buffer| (0..3).filter_map(|_| next_id(buffer)).collect::<Vec<_>>();
        let other = spawn(&buffer, attempts);
        assert_eq!(merged(&[attempts(&buffer), other.join().unwrap()]), [11]);
        buffer.deliver(12..100);
        assert!(buffer.contents()[0].start <= 14, "each thread overshoots once at most");
    });
}

/// Of two calls that race past the prefetch mark, at least one sees that the next segment is due.
#[test]
fn passing_the_mark_is_never_missed() {
    model(|| {
        let buffer = serving(std::slice::from_ref(&(10..20)));
        assert_eq!(buffer.demand(), None);
        let asks = |buffer: &Buffer| match buffer.draw() {
            // A call on the lock-free path never looks at the demand.
            Ok(_) => false,
            Err(mut ticket) => buffer.settle(&mut ticket).is_some() && buffer.demand().is_some(),
        };
        let other = spawn(&buffer, asks);
        assert!(asks(&buffer) | other.join().unwrap());
    });
}

#[test]
fn discarded_ids_are_not_served() {
    model(|| {
        let buffer = serving(&[10..14, 20..24]);
        let other = spawn(&buffer, next_id);
        buffer.discard();
        let ids = (next_id(&buffer), other.join().unwrap());
        assert!(matches!(ids, (None, None | Some(11))), "{ids:?}");
    });
}
