//! The fixed nodes in use in this process. Generators that are built on the same one share their word's last ID, so
//! they can't repeat each other. Each keeps its own clock and settings, and is closed on its own.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::Word;
use crate::layout::Packing;
use crate::sys::{self, fork};

/// Generators with the same key would make the same IDs.
#[derive(PartialEq)]
struct Key {
    packing: Packing,
    node: u64,
    /// A forked child has copies of its parent's words, and must not join those.
    generation: u64,
    machine: sys::MachineId,
}

type Registry = Vec<(Key, Weak<Word>)>;

fn registry() -> MutexGuard<'static, Registry> {
    // If another thread holds a lock during a fork, it stays locked for ever in the child. So a child uses another lock
    // than its parent and grandparents did.
    const GENERATIONS: usize = 64;
    static REGISTRIES: [Mutex<Registry>; GENERATIONS] = [const { Mutex::new(Vec::new()) }; GENERATIONS];
    // Entries are added and removed whole, so a panic can't leave one half-written.
    REGISTRIES[fork::generation() as usize % GENERATIONS].lock().unwrap_or_else(PoisonError::into_inner)
}

impl Word {
    /// Starts a sealed word on a fixed node. If no other generator of this process has the node, `floor` is asked for
    /// the last tick that the word must stay above.
    pub fn open_fixed(mut self, node: u64, floor: impl FnOnce(&Self) -> Option<u64>) -> Arc<Self> {
        // A test on a manual clock expects the same IDs whatever other tests are running, so its word is never shared.
        if self.clock.is_manual() {
            self.open(node, floor(&self), u64::MAX);
            return Arc::new(self);
        }

        let packing = self.rules.layout.packing();
        let key = Key { packing, node, generation: fork::generation(), machine: sys::machine_id() };
        let mut registry = registry();
        registry.retain(|(_, word)| word.strong_count() > 0);

        let mut siblings = registry.iter().filter(|(other, _)| *other == key).filter_map(|(_, word)| word.upgrade());
        match siblings.find(|sibling| sibling.node().is_some()) {
            Some(sibling) => {
                self.last = Arc::clone(&sibling.last);
                self.raise_ceiling(u64::MAX);
            }
            // `floor` reads the clock. Only here, under the lock, is every earlier generator known to have stopped.
            None => self.open(node, floor(&self), u64::MAX),
        }
        let word = Arc::new(self);
        registry.push((key, Arc::downgrade(&word)));
        word
    }

    /// Closes a word that [`Word::open_fixed`] started. The last generator on the node seals it.
    pub fn close_fixed(&self) {
        // Held to the end, so that no new generator joins a word that is about to be sealed.
        let registry = registry();
        self.disown();
        let mut words = registry.iter().filter_map(|(_, word)| word.upgrade());
        let is_still_used = words.any(|word| Arc::ptr_eq(&word.last, &self.last) && word.check_owner().is_ok());
        if !is_still_used {
            self.seal();
        }
    }
}
