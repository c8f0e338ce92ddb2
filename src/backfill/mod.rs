//! IDs for rows that already exist, each with the row's own time.
//!
//! The rows are gone through twice. The first pass, in `plan`, finds their span of time and their busiest tick. Then
//! `lease::unused` takes that span on enough nodes that were never used. The second pass, here, only counts.

mod error;
mod plan;
mod tally;

use std::fmt;
use std::ops::RangeInclusive;

pub use error::{BackfillError, BackfillErrorKind};
pub use plan::BackfillPlan;
use tally::Tally;

use crate::date::Utc;
use crate::id::Id;
use crate::layout::Layout;
use crate::sys::{self, fork};

/// Gives existing rows IDs that carry their own times. No generator of the service and no other backfill has issued
/// these IDs, or ever will.
///
/// Add every row's time to a [`BackfillPlan`], claim it, and go through the rows again:
///
/// ```
/// use floeid::store::Service;
/// use floeid::{BackfillPlan, FileStore, Layout};
///
/// # let folder = tempfile::tempdir()?;
/// let created_at = [1_709_285_400_000, 1_600_000_000_000, 1_709_285_400_000];
///
/// let mut plan = BackfillPlan::new(Layout::TWITTER)?;
/// for time in created_at {
///     plan.add(time)?;
/// }
/// let mut backfill = plan.claim(FileStore::new(&folder), &Service::default())?;
/// for time in created_at {
///     let id = backfill.next_id_at(time)?;
///     assert_eq!(Layout::TWITTER.decode(id).unix_millis(), time);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// It holds no lease and no connection, so it can be kept for any time and dropped at any point. It can't be resumed:
/// a new plan gives the same rows other IDs.
pub struct Backfill {
    layout: Layout,
    /// Lowest first.
    nodes: Vec<u64>,
    /// The ticks that are ours on those nodes.
    ticks: RangeInclusive<u64>,
    /// The most rows that any tick of the plan has.
    busiest: u32,
    /// A tick's IDs on our nodes, in rising order, are its *places*. Its rows take a run of them, which can start at any
    /// place below this one.
    starts: u64,
    /// Chooses that start. Should the store lose our record, and another backfill draw the same node, the two still meet
    /// only if their runs overlap.
    salt: u64,
    spreads: bool,
    tally: Tally,
    fork_generation: u64,
}

impl Backfill {
    fn new(layout: Layout, nodes: Vec<u64>, ticks: RangeInclusive<u64>, busiest: u32, spreads: bool) -> Self {
        let places = (nodes.len() as u64) << layout.sequence_bits();
        let starts = places - u64::from(busiest) + 1;
        let (salt, tally, fork_generation) = (sys::random(), Tally::default(), fork::generation());
        Self { layout, nodes, ticks, busiest, starts, salt, spreads, tally, fork_generation }
    }

    /// A new ID with this time, rounded down to its tick. Rows may come in another order than the plan had; those of one
    /// tick get rising IDs.
    ///
    /// # Errors
    ///
    /// [`BackfillErrorKind::NotPlanned`] for a time outside the plan's span, or for more rows than were planned for. A row
    /// that wasn't planned may get an ID all the same, and that ID is unique too. [`BackfillErrorKind::Forked`] in a
    /// child process.
    #[inline]
    pub fn next_id_at(&mut self, unix_millis: u64) -> Result<Id, BackfillError> {
        if self.fork_generation != fork::generation() {
            let message = "this backfill belongs to the parent process: claim another after fork()";
            return Err(BackfillError::new(BackfillErrorKind::Forked, message));
        }
        let not_planned = || {
            let message = format!("the plan has no room for another row at {}: make a new plan", Utc(unix_millis));
            BackfillError::new(BackfillErrorKind::NotPlanned, message)
        };
        let tick = self.layout.tick_at(unix_millis).filter(|tick| self.ticks.contains(tick)).ok_or_else(not_planned)?;
        let number = self.tally.count(tick, self.busiest).ok_or_else(not_planned)?;
        let (node, sequence) = self.fields_of(self.start_in(tick) + u64::from(number));
        self.layout.compose(unix_millis, node, sequence).map_err(|_| not_planned())
    }

    /// The nodes that the IDs are on, lowest first.
    pub fn nodes(&self) -> &[u64] {
        &self.nodes
    }

    fn start_in(&self, tick: u64) -> u64 {
        // 2^64 divided by the golden ratio. The product's high bits differ widely between ticks that are evenly spaced.
        const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;
        let shift = if self.spreads { tick.wrapping_mul(SCATTER) } else { 0 };
        ((u128::from(self.salt.wrapping_add(shift)) * u128::from(self.starts)) >> 64) as u64
    }

    /// The node and the sequence of a place. Whichever is the lower field changes fastest, so that IDs rise with places.
    fn fields_of(&self, place: u64) -> (u64, u64) {
        let (node_count, sequences) = (self.nodes.len() as u64, 1 << self.layout.sequence_bits());
        let (index, sequence) = match self.layout.sequence_shift() {
            0 => (place / sequences, place % sequences),
            _ => (place % node_count, place / node_count),
        };
        (self.nodes[index as usize], sequence)
    }
}

impl fmt::Debug for Backfill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backfill").field("layout", &self.layout).field("nodes", &self.nodes).finish_non_exhaustive()
    }
}
