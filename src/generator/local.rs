//! A per-thread handle that takes IDs in blocks.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::Generator;
use crate::clock::Source;
use crate::error::Error;
use crate::id::Id;
use crate::word::{Reserved, Word};

/// Larger blocks gain no speed.
const MAX_BLOCK_BITS: u32 = 12;
/// A block is at most 1/16 of a tick, so that one handle doesn't leave the others nothing.
const SHARE_BITS: u32 = 4;

/// One thread's handle on a [`Generator`], from [`Generator::local`].
///
/// Its IDs are unique among all the generator's IDs and rise on this handle, but within a tick they aren't ordered
/// against other handles'. A block's unused IDs are skipped when its tick ends, so timestamps stay true.
///
/// ```
/// let ids = floeid::Generator::new(7)?;
/// let mut mine = ids.local();
/// assert!(mine.next_id()? < mine.next_id()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LocalGenerator {
    /// The block's unused IDs, a `step` apart. Not a count, which a call would have to store too.
    block: Range<u64>,
    step: u64,
    fresh_until: u64,
    word: Arc<Word>,
    /// Boxed, so that the cold path gets no pointer into this struct and a caller's loop can keep it in registers.
    supplier: Box<Supplier>,
}

struct Supplier {
    generator: Generator,
    /// The last block's first ID, and the size asked for.
    last_request: Option<(u64, u64)>,
}

impl LocalGenerator {
    pub(super) fn new(generator: Generator) -> Self {
        let (word, supplier) = (Arc::clone(&generator.word), Box::new(Supplier { generator, last_request: None }));
        Self { block: 0..0, step: word.rules.step, fresh_until: Source::STALE, word, supplier }
    }

    /// The next ID. It waits out a full tick, as [`Generator::next_id`] does.
    #[inline]
    pub fn next_id(&mut self) -> Result<Id, Error> {
        if self.block.is_empty() || !self.word.is_fresh(self.fresh_until) {
            (self.block, self.fresh_until) = self.supplier.refresh(self.block.clone())?;
        }
        let id = self.block.start;
        self.block.start = id + self.step;
        Ok(id.into())
    }
}

impl Supplier {
    /// What is `left` of the last block if that can still be used, or else a new block; and its `fresh_until`.
    #[cold]
    fn refresh(&mut self, left: Range<u64>) -> Result<(Range<u64>, u64), Error> {
        let word = &self.generator.word;
        let confirmed = self.last_request.and_then(|(first, size)| Some((word.confirm(first)?, size)));
        // Blocks start at 1 in each tick and double as they are used up, or quiet threads would waste whole ticks.
        let (want, Reserved { run, fresh_until }) = match confirmed {
            Some((fresh_until, _)) if !left.is_empty() => return Ok((left, fresh_until)),
            Some((_, size)) => {
                let max_bits = word.rules.layout.sequence_bits().saturating_sub(SHARE_BITS).min(MAX_BLOCK_BITS);
                let want = (size * 2).min(1 << max_bits);
                (want, self.generator.reserve(want)?)
            }
            // By the true time: a lagging ticker would offer the old tick again, one ID at a time.
            None => (1, self.generator.reserve_waiting(1)?),
        };
        self.last_request = Some((run.first, want));
        Ok((run.first..run.first + run.count * word.rules.step, fresh_until))
    }
}

impl fmt::Debug for LocalGenerator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LocalGenerator").field(&self.supplier.generator).finish()
    }
}
