//! The thread that makes every store call, so that neither a busy runtime nor a slow store touches the other.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, iter, mem, thread};

use super::Lease;
use super::calls::STORE_PANICKED;
use super::first_claim::MAX_NOTED_WAIT;
use super::journal::Counters;
use super::pace::Pace;
use super::prompter::Prompter;
use super::waiting_room::{Advice, WaitingRoom};
use crate::clock::{Follower, ManualClock, millis};
use crate::generator::{LeaseReport, Tenure};
use crate::store::{StoreError, StoreErrorKind};
use crate::sys::{self, fork};

/// How long `close` and `Drop` wait for the store.
const RELEASE_WAIT: Duration = Duration::from_secs(5);
/// A backstop for stores that can't keep their deadlines, such as files on a hung mount.
const CLAIM_WAIT: Duration = MAX_NOTED_WAIT.saturating_add(Duration::from_secs(30));

type Outcome = Result<(), StoreError>;
/// Wakes the thread. On a manual clock it holds a sender, which the thread drops when it has done what was due.
type Wake = Option<Sender<()>>;

pub(crate) struct Keeper {
    link: Mutex<Link>,
    shared: Arc<Mutex<Shared>>,
    counters: Arc<Counters>,
    /// In a forked child the thread is gone, and its locks may be held for ever.
    generation: u64,
    /// Only on a manual clock.
    prompter: Option<Arc<Prompter>>,
}

enum Link {
    /// The thread reports twice: on its first claim, and on its release.
    Running(Receiver<Outcome>),
    Released(Outcome),
}

pub(super) struct Shared {
    /// A message makes the thread renew at once. Dropping the sender makes it release.
    pub wake: Option<Sender<Wake>>,
    /// A [`Prompter`] gave up waiting for the thread, which hasn't come back from the store since.
    pub is_stuck: bool,
    last_error: Option<StoreError>,
    room: WaitingRoom,
}

impl Keeper {
    /// Starts the thread and waits for its first claim.
    pub fn start(mut lease: Lease, manual_clock: Option<ManualClock>) -> io::Result<Result<Self, StoreError>> {
        let ((wake, woken), (report, reports)) = (mpsc::channel(), mpsc::channel());
        let shared = Shared { wake: Some(wake), is_stuck: false, last_error: None, room: WaitingRoom::default() };
        let shared = Arc::new(Mutex::new(shared));
        let (threads_share, counters) = (Arc::clone(&shared), Arc::clone(&lease.journal.counters));
        let keep = if manual_clock.is_some() { keep_when_prompted } else { keep_until_stopped };
        let thread = thread::Builder::new().name("floeid-keeper".into()).spawn(move || {
            let claimed = lease.claim_first();
            let _ = report.send(claimed.clone());
            if claimed.is_ok() {
                keep(&mut lease, &woken, &threads_share);
                let _ = report.send(lease.release());
            }
        })?;
        if let Err(error) = await_report(&reports, CLAIM_WAIT, "claim a node") {
            // A claim that still succeeds is then released at once.
            lock(&shared).wake = None;
            return Ok(Err(error));
        }
        let generation = fork::generation();
        let prompter = manual_clock.map(|clock| {
            let keeper_thread = thread.thread().id();
            let prompter = Arc::new(Prompter { shared: Arc::clone(&shared), keeper_thread, generation });
            clock.lead(Arc::<Prompter>::downgrade(&prompter));
            prompter
        });
        Ok(Ok(Self { link: Mutex::new(Link::Running(reports)), shared, counters, generation, prompter }))
    }

    fn is_inherited(&self) -> bool {
        self.generation != fork::generation()
    }
}

impl Tenure for Keeper {
    fn release(&self) -> Outcome {
        if self.is_inherited() {
            return Ok(());
        }
        lock(&self.shared).wake = None;
        let mut link = lock(&self.link);
        let outcome = match &*link {
            Link::Running(reports) => {
                await_report(reports, RELEASE_WAIT, "release the node, which comes free when its lease ends")
            }
            Link::Released(outcome) => outcome.clone(),
        };
        *link = Link::Released(outcome.clone());
        outcome
    }

    fn report(&self) -> LeaseReport {
        LeaseReport {
            last_error: if self.is_inherited() { None } else { lock(&self.shared).last_error.clone() },
            // Relaxed: see `Counters`.
            lost_leases: self.counters.lost_leases.load(Relaxed),
            store_losses: self.counters.store_losses.load(Relaxed),
            failed_renewals: self.counters.failed_renewals.load(Relaxed),
            node_changes: self.counters.node_changes.load(Relaxed),
        }
    }

    fn expects_renewal(&self) -> bool {
        let mut shared = lock(&self.shared);
        match shared.room.advise(sys::uptime()) {
            Advice::WakeKeeperAndWait => shared.wake.as_ref().is_some_and(|wake| wake.send(None).is_ok()),
            Advice::Wait => true,
            Advice::Fail => false,
        }
    }

    fn catch_up(&self) {
        if let Some(prompter) = &self.prompter {
            prompter.catch_up();
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.release();
        // In a child the channel is still here, and dropping it would take its lock. `shared` is never dropped there,
        // as the vanished thread's reference still counts.
        if self.is_inherited() {
            mem::forget(mem::replace(&mut self.link, Mutex::new(Link::Released(Ok(())))));
        }
    }
}

fn keep_until_stopped(lease: &mut Lease, woken: &Receiver<Wake>, shared: &Mutex<Shared>) {
    let pace = lease.pace;
    let (mut attempted, mut failed) = (Instant::now(), false);
    loop {
        let is_wanted = match woken.recv_timeout(pace.look) {
            Ok(_) => true,
            Err(RecvTimeoutError::Timeout) => false,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if failed && !is_running(lease) {
            lease.journal.ran_out();
        }
        let signs = Signs { failed, is_wanted, is_late: is_due_by_the_wall_clock(lease, pace) };
        if signs.call_for_an_attempt(attempted.elapsed(), pace) {
            attempted = Instant::now();
            failed = attempt(lease, shared).is_err();
        }
    }
}

/// What a keeper on a real clock knows when it wakes.
#[derive(Clone, Copy, Default)]
struct Signs {
    /// The last attempt failed.
    failed: bool,
    /// A call found the lease expired, and is waiting.
    is_wanted: bool,
    /// A renewal is due by the wall clock.
    is_late: bool,
}

impl Signs {
    fn call_for_an_attempt(self, since_the_last: Duration, pace: Pace) -> bool {
        if self.failed {
            self.is_wanted || since_the_last >= pace.retry
        } else {
            since_the_last >= pace.renew || self.is_late
        }
    }
}

/// The keeper on a manual clock, which never looks at real time. `prompter` says why.
fn keep_when_prompted(lease: &mut Lease, woken: &Receiver<Wake>, shared: &Mutex<Shared>) {
    let mut failed = false;
    while let Ok(first) = woken.recv() {
        // One turn answers all who have asked so far, so that prompts don't pile up behind a store that hangs.
        let waiting: Vec<Wake> = iter::once(first).chain(woken.try_iter()).collect();
        if failed && !is_running(lease) {
            lease.journal.ran_out();
        }
        if failed || is_due_by_the_wall_clock(lease, lease.pace) {
            failed = attempt(lease, shared).is_err();
        }
        if failed && !is_running(lease) {
            lease.journal.ran_out();
        }
        lock(shared).is_stuck = false;
        drop(waiting);
    }
}

fn is_due_by_the_wall_clock(lease: &Lease, pace: Pace) -> bool {
    let renewed_millis = lease.ceiling_millis.saturating_sub(millis(lease.terms.length));
    millis(lease.word.clock.now().saturating_sub(pace.renew)) >= renewed_millis
}

fn is_running(lease: &Lease) -> bool {
    lease.held.is_some() && millis(lease.word.clock.now()) < lease.tick_after(lease.ceiling_millis)
}

fn attempt(lease: &mut Lease, shared: &Mutex<Shared>) -> Outcome {
    lock(shared).room.attempt_begins(is_running(lease));
    let outcome = lease.keep().inspect_err(|error| lease.journal.failed(error));
    let mut shared = lock(shared);
    shared.room.attempt_ends(outcome.is_ok(), sys::uptime());
    shared.last_error = outcome.clone().err();
    outcome
}

fn await_report(reports: &Receiver<Outcome>, wait: Duration, task: &str) -> Outcome {
    reports.recv_timeout(wait).unwrap_or_else(|error| {
        let cause = match error {
            RecvTimeoutError::Timeout => format!("the store didn't answer within {wait:?}"),
            RecvTimeoutError::Disconnected => STORE_PANICKED.to_owned(),
        };
        Err(StoreError::new(StoreErrorKind::Unavailable, format!("{cause} when asked to {task}")))
    })
}

/// Each value behind these locks is replaced whole, so a panic can't leave it half-written.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::{Duration, Pace, Signs};

    /// The first millisecond after an attempt at which the next is made, with a lease of 900 ms.
    fn next_attempt(signs: Signs) -> Option<u64> {
        let pace = Pace::new(Duration::from_millis(900), Duration::ZERO);
        (0..900).find(|&millis| signs.call_for_an_attempt(Duration::from_millis(millis), pace))
    }

    #[test]
    fn renewals_go_on_while_the_wall_clock_is_behind_and_come_at_once_when_it_jumps_ahead() {
        assert_eq!(next_attempt(Signs::default()), Some(300));
        assert_eq!(next_attempt(Signs { is_late: true, ..Signs::default() }), Some(0));
    }

    #[test]
    fn after_a_failure_the_store_gets_a_pause_unless_a_call_is_waiting() {
        assert_eq!(next_attempt(Signs { failed: true, is_late: true, is_wanted: false }), Some(100));
        assert_eq!(next_attempt(Signs { failed: true, is_late: true, is_wanted: true }), Some(0));
    }
}
