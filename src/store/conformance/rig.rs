//! What every check is given: handles on the store, and a service that nobody has used.

use std::error::Error;
use std::fmt::Debug;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use crate::store::{Service, Store, StoreError};

pub(super) type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const RACERS: usize = 4;

pub(super) struct Rig<'a> {
    /// Opens another handle on the store, with a connection of its own.
    pub open: &'a dyn Fn() -> Box<dyn Store>,
    pub service: Service,
}

impl<'a> Rig<'a> {
    pub fn new(open: &'a dyn Fn() -> Box<dyn Store>) -> Outcome<Self> {
        Ok(Self { open, service: format!("conformance_{:x}", crate::sys::random()).parse()? })
    }

    /// Handles for [`race`].
    pub fn racers(&self) -> [Box<dyn Store>; RACERS] {
        std::array::from_fn(|_| (self.open)())
    }
}

/// Makes the call on every handle at once, each on its own thread. `call` also gets the handle's index, and the answers
/// are in the handles' order.
pub(super) fn race<T: Send>(
    racers: &mut [Box<dyn Store>; RACERS],
    call: impl Fn(&mut dyn Store, u64) -> Result<T, StoreError> + Sync,
) -> Outcome<Vec<T>> {
    let (start, call) = (&Barrier::new(RACERS), &call);
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for (store, number) in racers.iter_mut().zip(0..) {
            threads.push(scope.spawn(move || {
                start.wait();
                call(store.as_mut(), number)
            }));
        }
        // Every thread is joined before any error is returned, because the scope itself panics if a thread that wasn't
        // joined has panicked.
        let joined = Vec::from_iter(threads.into_iter().map(|thread| thread.join()));
        let mut answers = Vec::new();
        for outcome in joined {
            let answer = outcome.map_err(|_| "a call panicked")?;
            answers.push(answer?);
        }
        Ok(answers)
    })
}

/// A deadline that leaves room for an overloaded machine.
pub(super) fn soon() -> Instant {
    crate::sys::real::deadline_in(Duration::from_secs(60))
}

/// Fails unless `found` is `wanted`. `what` names the step in the message.
pub(super) fn expect<T: PartialEq + Debug>(what: &str, found: T, wanted: T) -> Outcome {
    if found == wanted { Ok(()) } else { Err(format!("{what} gave {found:?}, not {wanted:?}").into()) }
}
