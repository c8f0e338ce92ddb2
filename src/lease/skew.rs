//! Keeps one wrong clock from reserving nodes far into the future. Uniqueness doesn't depend on it.

use std::time::Duration;

use crate::clock::millis;
use crate::date::Utc;
use crate::store::{StoreError, StoreErrorKind};

pub(crate) const MAX_SKEW_MILLIS: u64 = 10_000;
/// A jump this long is taken for a fault however long it lasts.
const MAX_JUMP_DAYS: u64 = 30;
/// A shorter jump is believed once it has lasted this long, or one lease if that is less.
const MAX_PROBATION: Duration = Duration::from_secs(10);

pub(super) struct SkewGuard {
    /// Wall time minus uptime, in milliseconds: the highest believed so far, so that undoing a step back is no jump.
    believed_offset: i64,
    /// The uptime at which the present jump was first seen.
    jumped_at: Option<Duration>,
    /// How long a jump must last to be believed.
    probation: Duration,
}

fn offset(now: Duration, uptime: Duration) -> i64 {
    millis(now) as i64 - millis(uptime) as i64
}

impl SkewGuard {
    pub fn new(now: Duration, uptime: Duration, lease: Duration) -> Self {
        Self { believed_offset: offset(now, uptime), jumped_at: None, probation: lease.min(MAX_PROBATION) }
    }

    /// Judges `now` by the store's clock or, if it has none, by uptime.
    pub fn check(&mut self, now: Duration, uptime: Duration, store_millis: Option<u64>) -> Result<(), StoreError> {
        let verdict = match store_millis {
            Some(store_millis) => check_against_store(millis(now), store_millis),
            None => self.check_against_uptime(now, uptime),
        };
        verdict.map_err(|message| StoreError::new(StoreErrorKind::ClockSkew, message))
    }

    fn check_against_uptime(&mut self, now: Duration, uptime: Duration) -> Result<(), String> {
        let jump = u64::try_from(offset(now, uptime).saturating_sub(self.believed_offset)).unwrap_or(0);
        if jump > MAX_SKEW_MILLIS {
            let fault = format!("this host's clock jumped {} s ahead, to {}", jump / 1000, Utc(millis(now)));
            if jump > MAX_JUMP_DAYS * 86_400_000 {
                return Err(format!("{fault}, more than {MAX_JUMP_DAYS} days: correct it or, if it is right, restart"));
            }
            // A virtual machine that was paused sees a true jump, and has to recover by itself.
            if uptime.saturating_sub(*self.jumped_at.get_or_insert(uptime)) < self.probation {
                return Err(format!("{fault}: leases resume if it still holds after {:?}", self.probation));
            }
        }
        self.believed_offset = self.believed_offset.max(offset(now, uptime));
        self.jumped_at = None;
        Ok(())
    }
}

fn check_against_store(now: u64, store: u64) -> Result<(), String> {
    if now.abs_diff(store) <= MAX_SKEW_MILLIS {
        return Ok(());
    }
    let (now, store, limit) = (Utc(now), Utc(store), MAX_SKEW_MILLIS / 1000);
    Err(format!("this host's clock reads {now} and the store's {store}, over {limit} s apart: synchronise them"))
}
