//! Holds any number of IDs in 8 bytes each, and gives them back in order.
//!
//! One growing array would be copied each time that it doubles, and need twice the memory at that moment. So the IDs
//! are kept in chunks of a fixed size, each sorted by itself, and the chunks are merged as they are read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use floeid::Id;

/// 32 MB. The part of a chunk that isn't filled is never touched, and takes no memory.
const CHUNK: usize = if cfg!(test) { 7 } else { 4 << 20 };

#[derive(Default)]
pub struct Pile {
    sorted: Vec<Vec<Id>>,
    filling: Vec<Id>,
}

impl Pile {
    #[inline]
    pub fn push(&mut self, id: Id) {
        if self.filling.len() == self.filling.capacity() {
            self.put_away(Vec::with_capacity(CHUNK));
        }
        self.filling.push(id);
    }

    pub fn len(&self) -> u64 {
        self.sorted.iter().chain([&self.filling]).map(|chunk| chunk.len() as u64).sum()
    }

    /// Lowest first, with every copy of an ID.
    pub fn into_sorted(mut self) -> impl Iterator<Item = Id> {
        self.put_away(Vec::new());
        let mut chunks: Vec<_> = self.sorted.into_iter().map(Vec::into_iter).collect();
        // Each chunk's lowest ID that hasn't been given out, with the chunk's index. The lowest of all is on top.
        let mut heads = BinaryHeap::new();
        for (index, chunk) in chunks.iter_mut().enumerate() {
            if let Some(id) = chunk.next() {
                heads.push(Reverse((id, index)));
            }
        }
        std::iter::from_fn(move || {
            let mut lowest = heads.peek_mut()?;
            let Reverse((id, index)) = *lowest;
            match chunks[index].next() {
                Some(next) => *lowest = Reverse((next, index)),
                None => _ = PeekMut::pop(lowest),
            }
            Some(id)
        })
    }

    /// Sorts and stores the chunk that was being filled, and goes on with `next`.
    #[cold]
    fn put_away(&mut self, next: Vec<Id>) {
        let mut chunk = std::mem::replace(&mut self.filling, next);
        chunk.sort_unstable();
        self.sorted.push(chunk);
    }
}

#[cfg(test)]
mod tests {
    use super::{Id, Pile};

    #[test]
    fn it_gives_back_every_id_in_order() {
        for count in 0..100 {
            let mut ids: Vec<_> = (0..count).map(|_| Id::from(u64::MAX - fastrand::u64(..40))).collect();
            let mut pile = Pile::default();
            ids.iter().for_each(|id| pile.push(*id));
            ids.sort();
            assert_eq!(pile.len(), count);
            assert_eq!(Vec::from_iter(pile.into_sorted()), ids);
        }
    }
}
