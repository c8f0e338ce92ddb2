//! Tells a forked child from its parent, for the price of one load.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Error, ErrorKind};

/// Relaxed: it changes only in a new child, while that has one thread.
static FORKS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub(super) struct Process(u64);

impl Process {
    pub(super) fn current() -> Result<Self, Error> {
        #[cfg(unix)]
        {
            extern "C" fn count_fork() {
                FORKS.fetch_add(1, Relaxed);
            }
            static WATCH: std::sync::OnceLock<i32> = std::sync::OnceLock::new();
            // SAFETY: the handler only changes an atomic, which is allowed in the child of a threaded process.
            if *WATCH.get_or_init(|| unsafe { libc::pthread_atfork(None, None, Some(count_fork)) }) != 0 {
                return Err(Error::new(ErrorKind::Unavailable, "there was no memory to watch for fork(). Restart"));
            }
        }
        Ok(Self(FORKS.load(Relaxed)))
    }

    #[inline]
    pub(super) fn check(self) -> Result<(), Error> {
        if self.0 == FORKS.load(Relaxed) { Ok(()) } else { Err(forked()) }
    }
}

#[cold]
fn forked() -> Error {
    Error::new(ErrorKind::Forked, "these segments belong to the parent process. Make a new `Segments` after fork()")
}
