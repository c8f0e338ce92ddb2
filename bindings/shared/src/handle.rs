//! A generator that follows its owner into a forked child, and gives its node back at exit.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use floeid::{Batch, Error, Generator, Layout};
use serde_json::json;

use crate::events;
use crate::failure::Failure;
use crate::latest::{Latest, PerProcess};
use crate::settings::Settings;
use crate::siblings::{self, SoleUse};

/// The handles that have leased a node in this process.
static LEASED: PerProcess<Mutex<Vec<Weak<Handle>>>> = PerProcess::new();

/// What a `Generator` of Python or Node.js holds. Dropping it releases the node.
pub struct Handle {
    settings: Settings,
    layout: Layout,
    generators: Latest<Generator>,
    /// Held while a node is claimed or released, so that all threads of a child share one claim.
    changing: PerProcess<Mutex<()>>,
    /// Relaxed: it is only used under that lock.
    is_closed: AtomicBool,
    sole_use: PerProcess<Mutex<Option<SoleUse>>>,
}

impl Handle {
    /// Blocks while it claims a node.
    ///
    /// # Errors
    ///
    /// A setting is refused, or no node can be claimed.
    pub fn start(settings_json: &str) -> Result<Arc<Self>, Failure> {
        let settings = Settings::from_json(settings_json)?;
        let handle = Arc::new(Self {
            layout: settings.layout()?,
            settings,
            generators: Latest::new(),
            changing: PerProcess::new(),
            is_closed: AtomicBool::new(false),
            sole_use: PerProcess::new(),
        });
        if let Some(node) = handle.settings.node {
            *lock(&handle.sole_use) = Some(siblings::keep_off(&handle.layout, node)?);
        }
        handle.generator()?;
        Ok(handle)
    }

    /// An ID if one can be had with no wait. Otherwise [`next_id`](Self::next_id) waits, or says what is wrong.
    #[inline]
    pub fn next_id_at_once(&self) -> Option<u64> {
        self.generators.get()?.try_next_id().ok().map(u64::from)
    }

    /// May wait for the next tick, for a renewal or, in a forked child, for a claim.
    ///
    /// # Errors
    ///
    /// Those of the engine, and those of a claim.
    pub fn next_id(self: &Arc<Self>) -> Result<u64, Failure> {
        self.call(Generator::next_id).map(u64::from)
    }

    /// Waits as [`next_id`](Self::next_id) does.
    ///
    /// # Errors
    ///
    /// As for `next_id`, and if `count` is negative or too large.
    pub fn next_batch(self: &Arc<Self>, count: i64) -> Result<Batch, Failure> {
        let count =
            usize::try_from(count).map_err(|_| Failure::invalid(format_args!("a batch can't have {count} IDs")))?;
        self.call(|generator| generator.next_batch(count))
    }

    /// The layout, with its epoch, as text.
    pub fn layout(&self) -> String {
        self.layout.to_string()
    }

    /// The engine's `Status` as JSON. In a forked child it first claims, so that a health check tells how calls will go.
    pub fn status(self: &Arc<Self>) -> String {
        let claimed = self.generator().map(drop);
        let Some(status) = self.generators.get().map(Generator::status) else { return "null".to_owned() };
        let millis = |time: Duration| time.as_secs_f64() * 1000.0;
        let state = json!({
            "fault": claimed.err().or(status.fault().map(Failure::from)),
            "node": status.node(),
            "lease_left_ms": status.lease_left().map(millis),
            "epoch_left_ms": millis(status.epoch_left()),
            "last_store_error": status.last_store_error().map(ToString::to_string),
            "failed_renewals": status.failed_renewals(),
            "lost_leases": status.lost_leases(),
            "store_losses": status.store_losses(),
            "node_changes": status.node_changes(),
            "full_ticks": status.full_ticks(),
            "backward_steps": status.backward_steps(),
        });
        state.to_string()
    }

    /// Stops it for good, and waits up to 5 s for the store to take the node back.
    ///
    /// # Errors
    ///
    /// The store didn't. The node then comes free when its lease ends.
    pub fn close(&self) -> Result<(), Failure> {
        let _changing = lock(&self.changing);
        self.is_closed.store(true, Relaxed);
        let released = self.generators.get().map_or(Ok(()), Generator::close);
        lock(&self.sole_use).take();
        Ok(released?)
    }

    fn call<T>(self: &Arc<Self>, call: impl Fn(&Generator) -> Result<T, Error>) -> Result<T, Failure> {
        let mut generator = self.generators.get().ok_or(Error::Closed)?;
        let mut outcome = call(generator);
        if matches!(outcome, Err(Error::Forked | Error::Closed)) {
            generator = self.generator()?;
            outcome = call(generator);
        }
        outcome.map_err(|error| match (error, generator.status().last_store_error()) {
            (Error::LeaseExpired, Some(cause)) => Failure::from(error).because_of(cause),
            _ => error.into(),
        })
    }

    /// This process's generator. It is built if there is none, if it is the parent's, or if `release_all` stopped it.
    fn generator(self: &Arc<Self>) -> Result<&Generator, Failure> {
        let _changing = lock(&self.changing);
        if self.is_closed.load(Relaxed) {
            return Err(Error::Closed.into());
        }
        let is_fixed = self.settings.node.is_some();
        if let Some(generator) = self.generators.get() {
            match generator.status().fault() {
                Some(error @ Error::Forked) if is_fixed => return Err(error.into()),
                Some(Error::Forked | Error::Closed) => {}
                _ => return Ok(generator),
            }
        }
        let generator = self.settings.build()?;
        if !is_fixed {
            let mut leased = lock(&LEASED);
            leased.retain(|handle| handle.strong_count() > 0);
            leased.push(Arc::downgrade(self));
        }
        let generator = self.generators.get_or_replace(|_| false, || generator);
        // The process may be about to end, and the claim must be in its log.
        events::flush();
        Ok(generator)
    }
}

/// Gives back every node that this process has leased, for its exit. Code that runs later, such as another exit handler,
/// still gets IDs: its call claims a node again.
pub fn release_all() {
    let handles = std::mem::take(&mut *lock(&LEASED));
    for handle in handles.iter().filter_map(Weak::upgrade) {
        // A failure costs no safety, and nobody is left to tell.
        let _ = handle.generators.get().map(Generator::close);
    }
}

/// Each value behind these locks is whole at every moment, so a panic can't leave it half-written.
pub(crate) fn lock<T: Default>(mutex: &PerProcess<Mutex<T>>) -> MutexGuard<'_, T> {
    mutex.get().lock().unwrap_or_else(PoisonError::into_inner)
}
