//! Reads the cells of the time column as Unix milliseconds. A fraction of a millisecond is dropped.

use jiff::tz::TimeZone;

use super::numbers::{self, Number};
use super::spellings::{self, DateOrder, Spelled, Spellings};

pub struct Times {
    /// The zone for times that name none. With `None` they are read as UTC, and the user gets a remark.
    zone: Option<TimeZone>,
    spellings: Spellings,
    has_assumed_utc: bool,
    has_day_numbers: bool,
}

/// Whether the cell can be read as a time, with either the day or the month first.
pub fn may_be_a_time(cell: &str) -> bool {
    [DateOrder::Dmy, DateOrder::Mdy].into_iter().any(|order| Times::new(None, Some(order)).read(cell).is_ok())
}

impl Times {
    pub fn new(zone: Option<TimeZone>, order: Option<DateOrder>) -> Self {
        Self { zone, spellings: Spellings::new(order), has_assumed_utc: false, has_day_numbers: false }
    }

    pub fn read(&mut self, cell: &str) -> Result<u64, &'static str> {
        // A spreadsheet marks text as '2024-03-01 or ="2024-03-01".
        let text = cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\'' | '"' | '=' | '\u{feff}'));
        u64::try_from(self.signed_millis(text)?).map_err(|_| "no ID can be older than 1970")
    }

    fn signed_millis(&mut self, text: &str) -> Result<i64, &'static str> {
        let Spelled { local, zone } = match numbers::read(text) {
            Some(Number::UnixMillis(millis)) => return Ok(millis),
            Some(Number::Digits(local)) => Spelled { local, zone: None },
            Some(Number::SpreadsheetDay(local)) => {
                self.has_day_numbers = true;
                Spelled { local, zone: None }
            }
            None => self.spellings.read(text)?,
        };
        let named = zone.as_ref().or(self.zone.as_ref());
        self.has_assumed_utc |= named.is_none();
        // When summer time ends, an hour of local times occurs twice. This takes the earlier occurrence.
        let time = named.unwrap_or(&TimeZone::UTC).to_timestamp(local).map_err(|_| spellings::NO_TIME)?;
        Ok(time.as_millisecond())
    }

    /// The order of day and month that some row has shown, if other rows needed to know it. All rows must then be read
    /// again with that order.
    pub fn order_for_a_second_try(&self) -> Option<DateOrder> {
        self.spellings.order_for_a_second_try()
    }

    /// What was assumed, for the user to check.
    pub fn remarks(&self) -> impl Iterator<Item = &'static str> {
        let utc = "times that name no zone are read as UTC. If they are local times, give --time-zone";
        let days = "numbers such as 45352.5 are read as a spreadsheet's days, in which that is noon on 2024-03-01";
        [self.has_assumed_utc.then_some(utc), self.has_day_numbers.then_some(days)].into_iter().flatten()
    }
}
