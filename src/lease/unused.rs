//! Taking the past of nodes that were never used, for a backfill.
//!
//! A record says how far its node has been used, but not since when. So only a node with no record has a free past.
//! Taking it is one write, which expects no record and leaves a released one that covers the newest row. Another backfill
//! then passes over the node, and a generator of any release issues only after that row. Nothing is held, so nothing has
//! to be renewed or given back, and the fleet can claim the node at once.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::calls::Calls;
use super::caution::{doubt_ends_at, note_in};
use super::journal::Journal;
use super::node_set::NodeSet;
use super::note::Floor;
use super::pool::LONGEST_CAUTION_MILLIS;
use super::skew::{MAX_SKEW_MILLIS, SkewGuard};
use super::{DEFAULT_LEASE, fresh_token, pin};
use crate::clock::millis;
use crate::date::Utc;
use crate::layout::Layout;
use crate::store::{Checkup, Record, Service, Store, StoreError, StoreErrorKind};
use crate::sys;

const CALL: Duration = Duration::from_secs(5);
/// Each new attempt means that the store changed under the one before, or that there was something to wait for.
const MAX_ATTEMPTS: usize = 8;
/// A generator's clock may be this far behind the store's, and a new server's is up to 1 s behind the old one's.
const SLOWEST_CLOCK_MILLIS: u64 = MAX_SKEW_MILLIS + 1000;
/// Enough for the longest tick, a row from a clock that is ahead, and the slowest clock.
const LONGEST_WAIT_MILLIS: u64 = 100_000;

/// What a backfill needs.
pub(crate) struct Past<'a> {
    pub service: &'a Service,
    pub layout: Layout,
    /// The generators' range. It isn't empty, and lies within the layout.
    pub nodes: RangeInclusive<u64>,
    /// From the first millisecond of the oldest row's tick to the last of the newest row's.
    pub millis: RangeInclusive<u64>,
    pub node_count: u64,
}

/// What one look at the store showed.
struct View {
    checkup: Checkup,
    store_now: u64,
    /// The end of the latest period of caution that the note has.
    caution_until: Option<u64>,
    /// The floors that `after` set, and that reach the oldest row.
    floors: Vec<Floor>,
}

impl Past<'_> {
    /// Returns the nodes, lowest first. After an error, any that were already written stay unused.
    pub fn take(&self, store: Box<dyn Store>) -> Result<Vec<u64>, StoreError> {
        let mut store = Calls::new(store, CALL);
        let mut waited_for = None;
        // A store that must be refused is refused before anything is written to it.
        self.view(&mut store)?;
        for _ in 0..MAX_ATTEMPTS {
            // Before the look, as a service's first write changes the incarnation of a SQL store.
            pin::check(&mut store, self.service, &self.layout)?;
            let before = self.view(&mut store)?;
            let doubt_until = doubt_ends_at(&before.checkup, self.service, before.store_now)?;
            // A loss that no generator has noted looks new at every look, so it is waited out only once.
            let is_waited_out = waited_for.as_ref().is_some_and(|earlier| before.has_kept_writes_since(earlier));
            if self.wait(&before, doubt_until.filter(|_| !is_waited_out))? {
                waited_for = Some(before);
                continue;
            }

            let records = store.list(self.service)?;
            let nodes = self.write_records(&mut store, &records, &before, doubt_until.is_some())?;

            // As after a claim: the connection may have moved to a new primary, which lacks these writes or earlier ones.
            let after = self.view(&mut store)?;
            let is_under_a_floor = |node| after.floors.iter().any(|floor| floor.nodes.contains(node));
            if after.has_kept_writes_since(&before) && !nodes.iter().any(is_under_a_floor) {
                return Ok(nodes);
            }
        }
        let message = format!("the store of service `{}` keeps restarting or losing writes: try again", self.service);
        Err(StoreError::new(StoreErrorKind::Unavailable, message))
    }

    fn view(&self, store: &mut Calls) -> Result<View, StoreError> {
        let checkup = store.checkup(self.service)?;
        if checkup.is_forgetful() {
            let message = "a backfill needs nodes that were never used, and a store that can forget its records, as Redis \
                           can, doesn't know which those are. Choose nodes that no generator has ever had, keep every \
                           generator off them for good with its range of nodes (--nodes), and backfill on those nodes \
                           with a store that keeps its writes, such as a folder or a SQL database";
            return Err(StoreError::new(StoreErrorKind::InvalidInput, message));
        }
        let (now, uptime) = (sys::wall(), sys::uptime());
        SkewGuard::new(now, uptime, DEFAULT_LEASE).check(now, uptime, checkup.clock_millis())?;
        let mut note = note_in(&checkup, self.service)?.unwrap_or_default();
        note.floors.retain(|floor| floor.millis >= *self.millis.start());
        let store_now = checkup.clock_millis().unwrap_or(millis(now));
        Ok(View { checkup, store_now, caution_until: note.caution_until, floors: note.floors })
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
        // A moment is no news.
        if left >= 1000 {
            Journal::new(self.service.clone()).waiting(&StoreError::new(StoreErrorKind::Unavailable, cause));
        }
        sys::sleep(Duration::from_millis(left + 1));
        Ok(true)
    }

    fn write_records(
        &self,
        store: &mut Calls,
        records: &[Record],
        view: &View,
        may_have_lost_writes: bool,
    ) -> Result<Vec<u64>, StoreError> {
        let nodes_where =
            |test: fn(&Record) -> bool| records.iter().filter(move |record| test(record)).map(Record::node);
        let (lower, upper) = NodeSet::new(self.nodes.clone()).without(nodes_where(Record::is_reserved)).halves();
        let is_crowded = 2 * lower.without(nodes_where(|record| record.holder().is_some())).len() < lower.len();
        let unused = |half: &NodeSet| {
            half.without(nodes_where(|_| true)).without_ranges(view.floors.iter().map(|floor| floor.nodes.clone()))
        };
        // A lost claim leaves a node that was used and has no record, for good. Such nodes are in the lower half, unless
        // the fleet spills out of it.
        let mut choices = match (may_have_lost_writes, is_crowded) {
            (false, _) => vec![unused(&upper), unused(&lower)],
            (true, false) => vec![unused(&upper)],
            (true, true) => Vec::new(),
        };

        let mut taken = Vec::new();
        while (taken.len() as u64) < self.node_count {
            // Checked before each write, so that a run that can't get enough nodes uses none up.
            let within_reach = taken.len() as u64 + choices.iter().map(NodeSet::len).sum::<u64>();
            // At random, so that two backfills are unlikely to meet even if the store loses the first one's record.
            let Some(node) = choices.iter().find_map(NodeSet::random).filter(|_| within_reach >= self.node_count)
            else {
                return Err(self.too_few(within_reach, view, may_have_lost_writes));
            };
            choices.iter_mut().for_each(|set| *set = set.without([node]));
            let record = Record::new(node, 1, fresh_token(), *self.millis.end(), None);
            if store.compare_and_set(self.service, None, &record)? {
                taken.push(node);
            }
        }
        taken.sort_unstable();
        Ok(taken)
    }

    fn too_few(&self, found: u64, view: &View, may_have_lost_writes: bool) -> StoreError {
        let (first, last) = (*self.nodes.start(), *self.nodes.end());
        let mut message = format!(
            "service `{}` has too few nodes in {first} to {last} that were never used: the backfill needs {}, and found \
             {found}. A node that was ever leased, reserved or backfilled may already have IDs at the rows' times",
            self.service, self.node_count
        );
        if let Some(floor) =
            view.floors.iter().find(|floor| *floor.nodes.start() <= last && *floor.nodes.end() >= first)
        {
            message += &format!(
                ". So may nodes {} to {}, up to {}, as a generator was started on them after an ID of that time (--after)",
                floor.nodes.start(),
                floor.nodes.end(),
                Utc(floor.millis)
            );
        }
        if may_have_lost_writes {
            message += ". The store may once have lost records, so only the upper half of the range counts, and only \
                        while the fleet leaves half of the lower one free";
        }
        message += ". Allow more nodes (--nodes), if nothing outside the store has used them";
        StoreError::new(StoreErrorKind::PoolFull, message)
    }
}

impl View {
    fn has_kept_writes_since(&self, earlier: &Self) -> bool {
        (self.checkup.incarnation(), self.caution_until) == (earlier.checkup.incarnation(), earlier.caution_until)
    }
}
