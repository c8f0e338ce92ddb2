//! What one pass over the sorted IDs shows. Copies of an ID are then next to each other, and so are a tick's IDs.

use std::collections::BTreeSet;

use floeid::{Id, Layout};

use crate::utc::Utc;

pub const MAX_LISTED: usize = 100;
const REPORT_EVERY: u64 = 1 << 20;
/// Every preset's nodes are below this, and a flag for each takes 4 MB at most.
const FLAGGED_NODES: usize = 1 << 22;

#[derive(Default)]
pub struct Findings {
    pub ids: u64,
    /// The copies after each ID's first.
    pub repeats: u64,
    /// How many different IDs have such copies.
    pub repeated_ids: u64,
    /// The lowest [`MAX_LISTED`] of them, each with how often it occurs.
    pub repeated: Vec<(Id, u64)>,
    pub nodes: Nodes,
    pub lowest_and_highest: Option<(Id, Id)>,
    /// An ID of the tick that has the most different IDs, and their number.
    pub busiest_tick: Option<(Id, u64)>,
    pub from_the_future: u64,
}

impl Findings {
    /// `report` is told from time to time how many IDs are done.
    pub fn of(sorted: impl Iterator<Item = Id>, layout: &Layout, now: Utc, report: impl Fn(u64)) -> Self {
        let (mut findings, mut sorted) = (Self::default(), sorted.peekable());
        let (mut tick_start, mut in_this_tick, mut next_report) = (0, 0, REPORT_EVERY);
        while let Some(id) = sorted.next() {
            let copies = 1 + std::iter::from_fn(|| sorted.next_if_eq(&id)).count() as u64;
            findings.ids += copies;
            if copies > 1 {
                findings.add_repeated(id, copies);
            }

            let fields = layout.decode(id);
            findings.nodes.insert(fields.node());
            findings.lowest_and_highest.get_or_insert((id, id)).1 = id;
            if fields.unix_millis() > now.0 {
                findings.from_the_future += copies;
            }

            if fields.unix_millis() != tick_start {
                (tick_start, in_this_tick) = (fields.unix_millis(), 0);
            }
            in_this_tick += 1;
            if findings.busiest_tick.is_none_or(|(_, most)| in_this_tick > most) {
                findings.busiest_tick = Some((id, in_this_tick));
            }

            if findings.ids >= next_report {
                report(findings.ids);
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

#[derive(Default)]
pub struct Nodes {
    is_used: Vec<bool>,
    higher: BTreeSet<u64>,
}

impl Nodes {
    fn insert(&mut self, node: u64) {
        let Some(index) = usize::try_from(node).ok().filter(|index| *index < FLAGGED_NODES) else {
            self.higher.insert(node);
            return;
        };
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
