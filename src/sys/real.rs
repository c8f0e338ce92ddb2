//! What stays real under loom and on the scripted machine.

use std::time::{Duration, Instant};

/// For statistics and wake-up flags. No ID rests on them, and modelling them would only multiply loom's work.
pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64};

/// A deadline for a store call. Stores do real I/O, so their deadlines are in real time.
pub(crate) fn deadline_in(time: Duration) -> Instant {
    Instant::now() + time
}

pub(crate) fn is_past(deadline: Instant) -> bool {
    Instant::now() >= deadline
}
