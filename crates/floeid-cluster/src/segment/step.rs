//! Chooses the size of the next segment from how fast the last one was used.

use std::time::Duration;

/// Leaf's rule: a segment should last 15 to 30 minutes, and holds a million IDs at most.
const USUAL_LIFE: Duration = Duration::from_secs(15 * 60);
const USUAL_LIMIT: u64 = 1_000_000;

/// One thread can use a million IDs faster than a database commits, so a segment may grow past Leaf's limit. It should
/// then last only 1 to 2 seconds, so that a restart skips no more than a few seconds' worth of IDs.
const SHORT_LIFE: Duration = Duration::from_secs(1);
const LIMIT: u64 = 1_000_000_000;

/// The size that follows a segment of `size` IDs which lasted `lasted`. If the row's step is more, that is used
/// instead.
pub(super) fn following(size: u64, lasted: Duration) -> u64 {
    if lasted < SHORT_LIFE {
        size.saturating_mul(2).min(LIMIT)
    } else if lasted >= 2 * USUAL_LIFE {
        (size / 2).min(USUAL_LIMIT)
    } else if size > USUAL_LIMIT {
        let in_two_seconds = (size as f64 * 2.0 / lasted.as_secs_f64()) as u64;
        in_two_seconds.clamp(USUAL_LIMIT, size)
    } else if lasted < USUAL_LIFE {
        (size * 2).min(USUAL_LIMIT)
    } else {
        size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_follows_demand() {
        for (size, seconds, expected) in [
            (2000, 899, 4000),
            (2000, 900, 2000),
            (2000, 1799, 2000),
            (2000, 1800, 1000),
            (600_000, 5, 1_000_000),
            (1_000_000, 1, 1_000_000),
            (1_000_000, 0, 2_000_000),
            (900_000_000, 0, LIMIT),
            (8_000_000, 1, 8_000_000),
            (8_000_000, 4, 4_000_000),
            (8_000_000, 600, 1_000_000),
            (8_000_000, 3600, 1_000_000),
            (u64::MAX, 0, LIMIT),
        ] {
            assert_eq!(following(size, Duration::from_secs(seconds)), expected, "{size} in {seconds} s");
        }
    }
}
