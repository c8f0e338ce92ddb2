//! Makes `fork()` wait until no SQLite statement is running.
//!
//! SQLite remembers in the process's memory which files it has locked. A child that is forked in the middle of a
//! statement inherits that memory, but not the thread that would clear it. The child would then find the database busy
//! for ever.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

// SeqCst throughout: a statement and a fork each raise their own count and then read the other's, and at least one of
// them must see the other.

/// How many statements are running.
static STATEMENTS: AtomicUsize = AtomicUsize::new(0);
/// How many threads are in `fork()`. No statement starts while there is one.
static FORKS: AtomicUsize = AtomicUsize::new(0);
static IS_WATCHING: AtomicBool = AtomicBool::new(false);

const LOOK_EVERY: Duration = Duration::from_millis(1);

/// Held while a statement runs. A fork waits until it is dropped, for a few seconds at most.
pub(super) struct NoFork(());

impl NoFork {
    pub(super) async fn begin() -> Self {
        if !IS_WATCHING.swap(true, SeqCst) {
            watch_forks();
        }
        loop {
            STATEMENTS.fetch_add(1, SeqCst);
            let guard = Self(());
            if FORKS.load(SeqCst) == 0 {
                return guard;
            }
            drop(guard);
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}

impl Drop for NoFork {
    fn drop(&mut self) {
        // A forked child's count starts at 0, and must stay there if the child drops a guard that it inherited.
        let _ = STATEMENTS.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
    }
}

#[cfg(unix)]
fn watch_forks() {
    /// Limits the wait to about 3 s. The thread that forks may be the very thread that has to finish the statement.
    const MOST_LOOKS: usize = 3000;

    extern "C" fn before() {
        FORKS.fetch_add(1, SeqCst);
        for _ in 0..MOST_LOOKS {
            if STATEMENTS.load(SeqCst) == 0 {
                break;
            }
            std::thread::sleep(LOOK_EVERY);
        }
    }
    extern "C" fn in_parent() {
        FORKS.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        FORKS.store(0, SeqCst);
        STATEMENTS.store(0, SeqCst);
    }
    // SAFETY: the handlers only use atomics and sleep. If there is no memory to register them, forks just don't wait.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// Only Unix forks.
#[cfg(not(unix))]
fn watch_forks() {}
