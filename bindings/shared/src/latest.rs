//! Values that a forked child replaces, without taking a lock that its parent may have held during the fork.

use floeid::this_process;
use once_cell::race::OnceBox;

/// A list that only grows, and of which the last value counts. Earlier ones stay, as other threads may be using them.
pub(crate) struct Latest<T>(OnceBox<(T, Latest<T>)>);

impl<T> Latest<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.end().0
    }

    /// The last value if `is_good`, or else a new one. Of threads that race, one adds its value and all get that.
    pub fn get_or_replace(&self, is_good: impl FnOnce(&T) -> bool, new: impl FnOnce() -> T) -> &T {
        match self.end() {
            (Some(value), _) if is_good(value) => value,
            (_, end) => &end.0.get_or_init(|| Box::new((new(), Self::new()))).0,
        }
    }

    /// The last value, and the empty place after it.
    #[inline]
    fn end(&self) -> (Option<&T>, &Self) {
        let (mut value, mut place) = (None, self);
        while let Some((next_value, next_place)) = place.0.get() {
            (value, place) = (Some(next_value), next_place);
        }
        (value, place)
    }
}

/// A value of which each process has its own. A forked child starts with the default, and never touches its parent's.
pub(crate) struct PerProcess<T>(Latest<(u64, T)>);

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Latest::new())
    }

    pub fn get(&self) -> &T {
        // If this fails for want of memory, so does every build of a generator, which reports it.
        let _ = this_process::watch_forks();
        let generation = this_process::fork_generation();
        &self.0.get_or_replace(|(made_in, _)| *made_in == generation, || (generation, T::default())).1
    }
}
