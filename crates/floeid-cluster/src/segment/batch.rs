//! Several IDs from one call.

use std::iter::{Flatten, FusedIterator};
use std::ops::Range;
use std::vec;

/// The IDs of one [`Tag::next_batch`](super::Tag::next_batch), rising. They are consecutive within a segment.
#[derive(Debug)]
#[must_use = "the IDs are spent whether or not they are read"]
pub struct Batch {
    ids: Flatten<vec::IntoIter<Range<u64>>>,
    left: usize,
}

impl Batch {
    pub(super) fn new(runs: Vec<Range<u64>>, count: usize) -> Self {
        Self { ids: runs.into_iter().flatten(), left: count }
    }
}

impl Iterator for Batch {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        self.ids.next().inspect(|_| self.left -= 1)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Batch {}
impl FusedIterator for Batch {}
