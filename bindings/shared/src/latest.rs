//! Values that a forked child can replace with its own, without taking a lock.
//!
//! A child has only the thread that called `fork`. A lock that any other thread held at that moment stays locked in the
//! child for ever, so the child must never wait for a lock that it inherited.

use std::sync::{Mutex, MutexGuard, PoisonError};

use floeid::this_process;
use once_cell::race::OnceBox;

/// A value that can be replaced. It is a linked list that only grows, and the last entry is the current value. Earlier
/// entries are kept, because other threads may still be using them.
pub(crate) struct Latest<T>(OnceBox<(T, Latest<T>)>);

impl<T> Latest<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.end().0
    }

    /// The current value if `is_good` accepts it, and otherwise a new value that replaces it. If several threads find
    /// the same value wanting, only one thread's replacement is kept, and all of them get that.
    pub fn get_or_replace(&self, is_good: impl FnOnce(&T) -> bool, new: impl FnOnce() -> T) -> &T {
        match self.end() {
            (Some(value), _) if is_good(value) => value,
            (_, end) => {
                let (value, _) = end.0.get_or_init(|| Box::new((new(), Self::new())));
                value
            }
        }
    }

    /// The last value, and the empty place after it.
    #[inline]
    fn end(&self) -> (Option<&T>, &Self) {
        let mut value = None;
        let mut place = self;
        while let Some((next_value, next_place)) = place.0.get() {
            value = Some(next_value);
            place = next_place;
        }
        (value, place)
    }
}

/// A value of which each process has its own. A forked child starts with the default, and never touches its parent's.
///
/// Each value is kept with the fork generation in which it was made, which differs between a parent and its child.
pub(crate) struct PerProcess<T>(Latest<(u64, T)>);

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Latest::new())
    }

    pub fn get(&self) -> &T {
        // This fails only if the OS is out of memory. Building a generator makes the same call, and reports the error.
        let _ = this_process::watch_forks();
        let generation = this_process::fork_generation();
        let is_ours = |(made_in, _): &(u64, T)| *made_in == generation;
        let (_, value) = self.0.get_or_replace(is_ours, || (generation, T::default()));
        value
    }
}

impl<T: Default> PerProcess<Mutex<T>> {
    /// Locks this process's value. Poisoning is ignored, because no change to these values can be left half done.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.get().lock().unwrap_or_else(PoisonError::into_inner)
    }
}
