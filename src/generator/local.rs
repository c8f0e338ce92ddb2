//! A per-thread handle that takes IDs in blocks.

use super::Generator;
use crate::clock::Source;
use crate::error::Error;
use crate::id::Id;
use crate::word::Run;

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
#[derive(Debug)]
pub struct LocalGenerator {
    block: Run,
    fresh_until: u64,
    /// The block's first ID and the size asked for.
    last_request: Option<(u64, u64)>,
    generator: Generator,
}

impl LocalGenerator {
    pub(super) fn new(generator: Generator) -> Self {
        Self { block: Run::default(), fresh_until: Source::STALE, last_request: None, generator }
    }

    /// The next ID. It waits out a full tick, as [`Generator::next_id`] does.
    #[inline]
    pub fn next_id(&mut self) -> Result<Id, Error> {
        if self.block.count == 0 || !self.generator.word.is_fresh(self.fresh_until) {
            self.refresh()?;
        }
        Ok(self.block.take(self.generator.word.rules.step).into())
    }

    /// Leaves a block that has an ID of the current tick.
    #[cold]
    fn refresh(&mut self) -> Result<(), Error> {
        let word = &self.generator.word;
        // Blocks start at 1 in each tick and double as they are used up, or quiet threads would waste whole ticks.
        let mut want = 1;
        if let Some((first, size)) = self.last_request
            && let Some(fresh_until) = word.confirm(first)
        {
            if self.block.count > 0 {
                self.fresh_until = fresh_until;
                return Ok(());
            }
            let max_bits = word.rules.layout.sequence_bits().saturating_sub(SHARE_BITS).min(MAX_BLOCK_BITS);
            want = (size * 2).min(1 << max_bits);
        }
        let reserved = self.generator.reserve(want)?;
        (self.block, self.fresh_until) = (reserved.run, reserved.fresh_until);
        self.last_request = Some((reserved.run.first, want));
        Ok(())
    }
}
