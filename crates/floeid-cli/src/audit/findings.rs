//! Counts repeats, nodes and ticks in one pass over the sorted IDs.
//!
//! Sorting puts the copies of an ID next to each other, and also all the IDs of one tick.

use std::collections::BTreeSet;

use floeid::{Id, Layout};

use crate::utc::Utc;

pub const MAX_LISTED: usize = 100;
const REPORT_EVERY: u64 = 1 << 20;
/// Nodes below this get a flag each in an array, which then takes 4 MB at most. That covers every preset.
const FLAGGED_NODES: u64 = 1 << 22;

#[derive(Default)]
pub struct Findings {
    pub ids: u64,
    /// How many IDs are a second or later copy.
    pub repeats: u64,
    /// How many different IDs occur more than once.
    pub repeated_ids: u64,
    /// The lowest [`MAX_LISTED`] of those IDs, each with how often it occurs.
    pub repeated: Vec<(Id, u64)>,
    pub nodes: Nodes,
    pub lowest_and_highest: Option<(Id, Id)>,
    /// The tick with the most different IDs: one of its IDs, and how many it has.
    pub busiest_tick: Option<(Id, u64)>,
    pub from_the_future: u64,
}

impl Findings {
    /// `show_progress` is called from time to time with the number of IDs that are done.
    pub fn of(sorted: impl Iterator<Item = Id>, layout: &Layout, now: Utc, show_progress: impl Fn(u64)) -> Self {
        let mut findings = Self::default();
        let mut sorted = sorted.peekable();
        let mut tick_start = 0;
        let mut in_this_tick = 0;
        let mut next_report = REPORT_EVERY;
        while let Some(id) = sorted.next() {
            let mut copies = 1;
            while sorted.next_if_eq(&id).is_some() {
                copies += 1;
            }
            findings.ids += copies;
            if copies > 1 {
                findings.add_repeated(id, copies);
            }

            let fields = layout.decode(id);
            findings.nodes.insert(fields.node());
            let (_, highest) = findings.lowest_and_highest.get_or_insert((id, id));
            *highest = id;
            if fields.unix_millis() > now.0 {
                findings.from_the_future += copies;
            }

            if fields.unix_millis() != tick_start {
                tick_start = fields.unix_millis();
                in_this_tick = 0;
            }
            in_this_tick += 1;
            if findings.busiest_tick.is_none_or(|(_, most)| in_this_tick > most) {
                findings.busiest_tick = Some((id, in_this_tick));
            }

            if findings.ids >= next_report {
                show_progress(findings.ids);
                next_report += REPORT_EVERY;
            }
        }
        findings
    }

    fn add_repeated(&mut self, id: Id, copies: u64) {
        self.repeats += copies - 1;
        self.repeated_ids += 1;
        if self.repeated.len() < MAX_LISTED {
            self.repeated.push((id, copies));
        }
    }
}

/// The set of nodes that occur in the IDs.
#[derive(Default)]
pub struct Nodes {
    is_used: Vec<bool>,
    /// The nodes from [`FLAGGED_NODES`] up.
    higher: BTreeSet<u64>,
}

impl Nodes {
    fn insert(&mut self, node: u64) {
        if node >= FLAGGED_NODES {
            self.higher.insert(node);
            return;
        }
        let index = node as usize;
        if index >= self.is_used.len() {
            self.is_used.resize(index + 1, false);
        }
        self.is_used[index] = true;
    }

    /// Lowest first.
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        let flagged = (0..).zip(&self.is_used).filter_map(|(node, is_used)| is_used.then_some(node));
        flagged.chain(self.higher.iter().copied())
    }
}
