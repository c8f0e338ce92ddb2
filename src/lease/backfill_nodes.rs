//! Finding nodes for a backfill, which issues IDs with times in the past.
//!
//! A record says how far its node has been used, but not since when. So only a node with no record is known to have no
//! IDs in the past. A backfill takes such a node with one write, which expects no record and leaves a released one that
//! covers the newest row. Another backfill then passes over the node, and a generator issues on it only after that row.
//! Nothing is leased, so nothing has to be renewed or given back, and the fleet can claim the node at once.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::calls::Calls;
use super::candidates::{LONGEST_CAUTION_MILLIS, halves, is_crowded};
use super::journal::Journal;
use super::node_set::NodeSet;
use super::note::Floor;
use super::one_off::{CALL, MAX_ATTEMPTS, View, keeps_changing, pin_after_waiting};
use super::skew::{MAX_SKEW_MILLIS, SkewGuard, StoreTime};
use super::{DEFAULT_LEASE, fresh_token};
use crate::date::Utc;
use crate::layout::Layout;
use crate::store::{Record, Service, Store, StoreError, StoreErrorKind};
use crate::sys;

/// A generator's clock may be this far behind the store's, and a new server's is up to 1 s behind the old one's.
const SLOWEST_CLOCK_MILLIS: u64 = MAX_SKEW_MILLIS + 1000;
/// Enough for the longest tick, a row from a clock that is ahead, and the slowest clock.
const LONGEST_WAIT_MILLIS: u64 = 100_000;

/// The nodes that a backfill needs, and the stretch of the past in which they must have no IDs.
pub(crate) struct BackfillNeeds<'a> {
    pub service: &'a Service,
    pub layout: Layout,
    /// The generators' range. It isn't empty, and lies within the layout.
    pub nodes: RangeInclusive<u64>,
    /// From the first millisecond of the oldest row's tick to the last of the newest row's.
    pub millis: RangeInclusive<u64>,
    pub node_count: u64,
}

impl BackfillNeeds<'_> {
    /// Returns the nodes, lowest first. After an error, any that were already written stay unused.
    pub fn take(&self, store: Box<dyn Store>) -> Result<Vec<u64>, StoreError> {
        let mut store = Calls::new(store, CALL);
        let mut waited_for = None;
        for _ in 0..MAX_ATTEMPTS {
            // After a wait the view is out of date, so we start again.
            let view = self.view(&mut store)?;
            if self.wait(&view, view.doubt_left_after(waited_for.as_ref()))? {
                waited_for = Some(view);
                continue;
            }
            let Some(earlier) = pin_after_waiting(&mut store, self.service, &self.layout, &view)? else { continue };

            let records = store.list(self.service)?;
            let nodes = self.write_records(&mut store, &records, &earlier)?;

            // The connection may have moved to a new primary meanwhile, which lacks these writes or older ones. Or a
            // generator may have set a floor on one of the nodes.
            let view = self.view(&mut store)?;
            let is_under_a_floor = |node| self.floors(&view).any(|floor| floor.nodes.contains(node));
            if view.has_kept_writes_since(&earlier) && !nodes.iter().any(is_under_a_floor) {
                return Ok(nodes);
            }
        }
        Err(keeps_changing(self.service))
    }

    /// The floors that `after` set and that reach the oldest row. Their nodes may have IDs at the rows' times.
    fn floors<'v>(&self, view: &'v View) -> impl Iterator<Item = &'v Floor> {
        let oldest_row = *self.millis.start();
        view.note.floors.iter().filter(move |floor| floor.millis >= oldest_row)
    }

    /// Fails if the store is forgetful, or if this host's clock is too far from the store's.
    fn view(&self, store: &mut Calls) -> Result<View, StoreError> {
        let asked_at = sys::uptime();
        let view = View::take(store, self.service)?;
        if view.checkup.is_forgetful() {
            let message = "a backfill needs nodes that were never used, and a store that can forget its records, as Redis \
                           can, doesn't know which those are. Choose nodes that no generator has ever had, keep every \
                           generator off them for good with its range of nodes (--nodes), and backfill on those nodes \
                           with a store that keeps its writes, such as a SQL database. Give every backfill that same \
                           store, or two of them can take the same node";
            return Err(StoreError::new(StoreErrorKind::InvalidInput, message));
        }
        let now = sys::wall();
        let uptime = sys::uptime();
        let store_time = StoreTime::of(&view.checkup, uptime.saturating_sub(asked_at));
        SkewGuard::new(now, uptime, DEFAULT_LEASE).check(now, uptime, store_time)?;
        Ok(view)
    }

    /// Waits for two things, and returns false if both are over already.
    ///
    /// One is a period of caution, in which running holders put their lost records back. The other is the newest row's
    /// tick, on the slowest clock that the store accepts. No generator can then reach that tick, even if the store loses
    /// the backfill's record.
    fn wait(&self, view: &View, doubt_until: Option<u64>) -> Result<bool, StoreError> {
        let lag = if view.checkup.clock_millis().is_some() { SLOWEST_CLOCK_MILLIS } else { 0 };
        let newest_until = self.millis.end().saturating_add(lag);
        let (until, limit, cause) = match doubt_until.filter(|&until| until > newest_until) {
            Some(until) => (until, LONGEST_CAUTION_MILLIS, "the store may have lost writes"),
            None => (newest_until, LONGEST_WAIT_MILLIS, "the newest row must be in the past on every host"),
        };
        let Some(left) = until.checked_sub(view.store_now) else { return Ok(false) };
        let cause = format!("{cause}, so a backfill of service `{}` can't start until {}", self.service, Utc(until));
        if left > limit {
            let cure = "Try again after that time, and once one of the service's generators has run";
            return Err(StoreError::new(StoreErrorKind::Unavailable, format!("{cause}. {cure}")));
        }
        // A wait of under a second isn't worth a warning.
        if left >= 1000 {
            Journal::new(self.service.clone()).waiting(&StoreError::new(StoreErrorKind::Unavailable, cause));
        }
        sys::sleep(Duration::from_millis(left + 1));
        Ok(true)
    }

    /// Takes `node_count` nodes that were never used.
    fn write_records(&self, store: &mut Calls, records: &[Record], view: &View) -> Result<Vec<u64>, StoreError> {
        let (lower, upper) = halves(self.nodes.clone(), records);
        let unused = |half: &NodeSet| {
            let without_records = half.without(records.iter().map(Record::node));
            without_records.without_ranges(self.floors(view).map(|floor| floor.nodes.clone()))
        };
        // A lost claim leaves a node that has been used and has no record, and nothing ever mends that. Such nodes are all
        // in the lower half, unless the fleet is large enough to have filled it.
        let may_have_lost_writes = view.doubt_until.is_some();
        let mut choices = match (may_have_lost_writes, is_crowded(&lower, &lower, records)) {
            (false, _) => vec![unused(&upper), unused(&lower)],
            (true, false) => vec![unused(&upper)],
            (true, true) => Vec::new(),
        };

        let mut taken = Vec::new();
        while (taken.len() as u64) < self.node_count {
            // This is checked before each write, so that a backfill that can't get enough nodes uses none up.
            let within_reach = taken.len() as u64 + choices.iter().map(NodeSet::len).sum::<u64>();
            // At random, so that two backfills are unlikely to meet even if the store loses the first one's record.
            let choice = choices.iter().find_map(NodeSet::random);
            let Some(node) = choice.filter(|_| within_reach >= self.node_count) else {
                return Err(self.too_few(within_reach, view));
            };
            for set in &mut choices {
                *set = set.without([node]);
            }
            let record = Record::new(node, 1, fresh_token(), *self.millis.end(), None);
            if store.compare_and_set(self.service, None, &record)? {
                taken.push(node);
            }
        }
        taken.sort_unstable();
        Ok(taken)
    }

    fn too_few(&self, found: u64, view: &View) -> StoreError {
        let (first, last) = (*self.nodes.start(), *self.nodes.end());
        let mut message = format!(
            "service `{}` has too few nodes in {first} to {last} that were never used: the backfill needs {}, and found \
             {found}. A node that was ever leased, reserved or backfilled may already have IDs at the rows' times",
            self.service, self.node_count
        );
        if let Some(floor) = self.floors(view).find(|floor| floor.overlaps(&self.nodes)) {
            message += &format!(
                ". So may nodes {} to {}, up to {}, as a generator was started on them after an ID of that time (--after)",
                floor.nodes.start(),
                floor.nodes.end(),
                Utc(floor.millis)
            );
        }
        if view.doubt_until.is_some() {
            message += ". The store may once have lost records, so only the upper half of the range counts, and only \
                        while the fleet leaves half of the lower one free";
        }
        message += ". Allow more nodes (--nodes), if nothing outside the store has used them";
        StoreError::new(StoreErrorKind::PoolFull, message)
    }
}
