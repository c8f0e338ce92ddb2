//! Formats times as every command and route prints them.

use std::fmt;

use jiff::Timestamp;
use jiff::fmt::StdFmtWrite;
use jiff::fmt::temporal::DateTimePrinter;
use serde::{Serialize, Serializer};

/// The first millisecond of the year 9970, a little before jiff's calendar ends.
const YEAR_9970: u64 = 20 * FOUR_CENTURIES;
/// The Gregorian calendar repeats after this many milliseconds.
const FOUR_CENTURIES: u64 = 146_097 * 86_400_000;

/// Prints Unix milliseconds as RFC 3339 in UTC. A year past 9999 gets a sign and six digits, as in JavaScript.
#[derive(Clone, Copy)]
pub struct Utc(pub u64);

impl Utc {
    pub fn now() -> Self {
        Self(Timestamp::now().as_millisecond().try_into().unwrap_or(0))
    }

    /// The date alone.
    pub fn day(self) -> String {
        self.to_string().chars().take_while(|&c| c != 'T').collect()
    }
}

impl fmt::Display for Utc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        if self.0 < YEAR_9970 {
            let time = Timestamp::from_millisecond(self.0 as i64).map_err(|_| fmt::Error)?;
            return PRINTER.print_timestamp(&time, StdFmtWrite(f)).map_err(|_| fmt::Error);
        }
        // Format the same day of the calendar's first cycle, and then add the skipped cycles to its year.
        let cycles = self.0 / FOUR_CENTURIES;
        let same_day = Self(self.0 % FOUR_CENTURIES).to_string();
        let (early_year, rest) = same_day.split_at(4);
        let early_year: u64 = early_year.parse().map_err(|_| fmt::Error)?;
        match early_year + cycles * 400 {
            year @ ..10_000 => write!(f, "{year}{rest}"),
            year => write!(f, "+{year:06}{rest}"),
        }
    }
}

impl Serialize for Utc {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::Utc;

    #[test]
    fn prints_every_year() {
        assert_eq!(Utc(0).to_string(), "1970-01-01T00:00:00.000Z");
        assert_eq!(Utc(253_402_300_799_999).to_string(), "9999-12-31T23:59:59.999Z");
        assert_eq!(Utc(253_402_300_800_000).to_string(), "+010000-01-01T00:00:00.000Z");
        // The last instant of a JavaScript Date.
        assert_eq!(Utc(8_640_000_000_000_000).to_string(), "+275760-09-13T00:00:00.000Z");
        assert_eq!(Utc(u64::MAX).day(), "+584556019-04-03");
    }
}
