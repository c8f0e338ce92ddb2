//! Dates in error messages. They are the engine's only use of a calendar, too little to earn a dependency.

use std::fmt;

/// Prints Unix milliseconds as RFC 3339 in UTC.
pub(crate) struct Utc(pub u64);

impl fmt::Display for Utc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DAY: u64 = 86_400_000;
        const DAYS_IN_400_YEARS: u64 = 146_097;
        let (days, millis) = (self.0 / DAY, self.0 % DAY);
        let (mut year, mut month, mut day) = (1970 + days / DAYS_IN_400_YEARS * 400, 1, days % DAYS_IN_400_YEARS);
        while day >= days_in(year, month) {
            day -= days_in(year, month);
            (year, month) = if month == 12 { (year + 1, 1) } else { (year, month + 1) };
        }
        let (hour, minute, second) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
        write!(f, "{year}-{month:02}-{:02}T{hour:02}:{minute:02}:{second:02}.{:03}Z", day + 1, millis % 1000)
    }
}

fn days_in(year: u64, month: u64) -> u64 {
    match month {
        2 if year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[cfg(test)]
mod tests {
    use super::Utc;

    #[test]
    fn agrees_with_jiff() {
        let mut rng = fastrand::Rng::with_seed(1);
        for millis in (0..2000).map(|_| rng.u64(..250_000_000_000_000)).chain([0, 951_782_400_000]) {
            let expected = format!("{:.3}", jiff::Timestamp::from_millisecond(millis as i64).unwrap());
            assert_eq!(Utc(millis).to_string(), expected);
        }
    }
}
