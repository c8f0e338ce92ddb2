//! Keeps every ID that processes report, and looks for one that repeats or goes down.

/// One process's IDs in the order issued, with consecutive ones kept as a run.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    runs: Vec<(u64, u64)>,
    count: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Breach {
    Duplicate(u64),
    Downward(u64),
}

impl Ledger {
    pub fn push(&mut self, id: u64) {
        self.count += 1;
        match self.runs.last_mut() {
            Some((_, last)) if *last + 1 == id => *last = id,
            _ => self.runs.push((id, id)),
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// The last ID of each run.
    pub fn run_ends(&self) -> impl Iterator<Item = u64> {
        self.runs.iter().map(|run| run.1)
    }

    pub fn first(&self) -> Option<u64> {
        self.runs.first().map(|run| run.0)
    }

    pub fn last(&self) -> Option<u64> {
        self.runs.last().map(|run| run.1)
    }
}

/// The number of IDs, if all are distinct and each process's went upward.
pub fn audit(ledgers: &[Ledger]) -> Result<u64, Breach> {
    let first_overlap = |runs: &[(u64, u64)]| runs.windows(2).find(|pair| pair[1].0 <= pair[0].1).map(|pair| pair[1].0);
    let mut all: Vec<_> = ledgers.iter().flat_map(|ledger| &ledger.runs).copied().collect();
    all.sort_unstable();
    if let Some(id) = first_overlap(&all) {
        return Err(Breach::Duplicate(id));
    }
    match ledgers.iter().find_map(|ledger| first_overlap(&ledger.runs)) {
        Some(id) => Err(Breach::Downward(id)),
        None => Ok(ledgers.iter().map(Ledger::count).sum()),
    }
}

#[test]
fn the_audit_finds_what_is_planted() {
    let check = |processes: &[&[u64]]| {
        let mut ledgers = vec![Ledger::default(); processes.len()];
        for (ledger, ids) in ledgers.iter_mut().zip(processes) {
            ids.iter().for_each(|&id| ledger.push(id));
        }
        audit(&ledgers)
    };
    assert_eq!(check(&[&[1, 2, 3, 9], &[], &[4, 5, 10]]), Ok(7));
    for id in [1, 2, 3, 9] {
        assert_eq!(check(&[&[1, 2, 3, 9], &[id, 20]]), Err(Breach::Duplicate(id)));
    }
    assert_eq!(check(&[&[1, 2, 2]]), Err(Breach::Duplicate(2)));
    assert_eq!(check(&[&[5, 6, 1]]), Err(Breach::Downward(1)));
}
