//! A tag's state at one moment.

use std::ops::Range;

use super::Error;
use super::supply::{Progress, Supply};

/// What [`Tag::status`](super::Tag::status) saw. Counts run from when the tag was opened.
#[derive(Clone, Debug)]
pub struct Status {
    buffered: Vec<Range<u64>>,
    progress: Progress,
    fault: Option<Error>,
}

impl Status {
    pub(super) fn of(supply: &Supply) -> Self {
        let buffered = supply.buffer.contents();
        let mut progress = supply.progress.borrow().clone();
        let fault = progress.fault.take().map(|fault| fault.error);
        Self { buffered, progress, fault }
    }

    pub(super) fn unusable(fault: Error) -> Self {
        Self { buffered: Vec::new(), progress: Progress::default(), fault: Some(fault) }
    }

    /// The IDs in memory, in the order of issue: the rest of the running segment, then those fetched ahead.
    pub fn buffered(&self) -> &[Range<u64>] {
        &self.buffered
    }

    /// The size of the last segment fetched; 0 before the first.
    pub fn step(&self) -> u64 {
        self.progress.step
    }

    /// How many segments were fetched.
    pub fn fetches(&self) -> u64 {
        self.progress.fetches
    }

    /// How many attempts to fetch a segment failed.
    pub fn failed_fetches(&self) -> u64 {
        self.progress.failed_fetches
    }

    /// How many calls had to wait for the database.
    pub fn waits(&self) -> u64 {
        self.progress.waits
    }

    /// Why the last fetch failed, if it did. What is [`buffered`](Self::buffered) is still served.
    pub fn last_error(&self) -> Option<&Error> {
        self.fault.as_ref()
    }
}
