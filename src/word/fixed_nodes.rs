//! The fixed nodes in use in this process. Generators that are built on the same one share their word's last ID, so
//! they can't repeat each other. Each keeps its own clock and settings, and is closed on its own.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::Word;
use crate::layout::Packing;
use crate::sys::{self, fork};

#[derive(PartialEq)]
struct Key {
    packing: Packing,
    node: u64,
    /// A forked child has a copy of its parent's words, which is of no use to it.
    generation: u64,
    machine: sys::MachineId,
}

type Registry = Vec<(Key, Weak<Word>)>;

fn registry() -> MutexGuard<'static, Registry> {
    // A fork can leave a lock held for ever in the child, so each generation has a lock that its ancestors didn't use.
    const GENERATIONS: usize = 64;
    static REGISTRIES: [Mutex<Registry>; GENERATIONS] = [const { Mutex::new(Vec::new()) }; GENERATIONS];
    // Entries are added and removed whole, so a panic can't leave one half-written.
    REGISTRIES[fork::generation() as usize % GENERATIONS].lock().unwrap_or_else(PoisonError::into_inner)
}

impl Word {
    /// Starts a sealed word on a fixed node. If no other generator of this process has the node, it issues nothing in
    /// the tick that `spent` gives, or before it.
    pub fn open_fixed(mut self, node: u64, spent: impl FnOnce(&Self) -> Option<u64>) -> Arc<Self> {
        let packing = self.rules.layout.packing();
        let key = Key { packing, node, generation: fork::generation(), machine: sys::machine_id() };
        // A manual clock is a world of its own, and tests expect the same IDs from it whatever else is running.
        let mut registry = (!self.clock.is_manual()).then(registry);
        registry.iter_mut().for_each(|registry| registry.retain(|(_, word)| word.strong_count() > 0));

        let entries = registry.iter().flat_map(|registry| registry.iter());
        let mut siblings = entries.filter(|(other, _)| *other == key).filter_map(|(_, word)| word.upgrade());
        match siblings.find(|sibling| sibling.node().is_some()) {
            Some(sibling) => {
                self.last = Arc::clone(&sibling.last);
                self.raise_ceiling(u64::MAX);
            }
            // The clock is read only now, when every earlier generator of this node is known to have stopped.
            None => self.open(node, spent(&self), u64::MAX),
        }
        let word = Arc::new(self);
        registry.iter_mut().zip([key]).for_each(|(registry, key)| registry.push((key, Arc::downgrade(&word))));
        word
    }

    /// Closes a word that [`Word::open_fixed`] started. The last one on its node seals it.
    pub fn close_fixed(&self) {
        // Held to the end, so that no new generator joins a word that is about to be sealed.
        let registry = registry();
        self.disown();
        let mut words = registry.iter().filter_map(|(_, word)| word.upgrade());
        if !words.any(|word| Arc::ptr_eq(&word.last, &self.last) && word.check_owner().is_ok()) {
            self.seal();
        }
    }
}
