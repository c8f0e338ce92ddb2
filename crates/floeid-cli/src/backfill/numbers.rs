//! Times that are written as a number. For dates from 1980 on, the kinds of number have no size in common.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

/// 1980-01-01.
const FIRST_SECOND: u64 = 315_532_800;
/// The first with 11 digits, in the year 2286.
const END_SECOND: u64 = 10_000_000_000;
/// 1980 to 2099, counted as spreadsheets do.
const SPREADSHEET_DAYS: std::ops::Range<u64> = 29_221..73_051;
const SPREADSHEET_DAY_0: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);
const DAY_MILLIS: f64 = 86_400_000.0;

pub enum Number {
    /// It was Unix seconds, milliseconds, microseconds or nanoseconds.
    UnixMillis(i64),
    /// `20240301`, `202403010930` or `20240301093000`.
    Digits(DateTime),
    SpreadsheetDay(DateTime),
}

pub fn read(text: &str) -> Option<Number> {
    let (whole, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let fraction = if rest.is_empty() { rest } else { rest.strip_prefix(['.', ','])? };
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let number: u64 = whole.parse().ok()?;
    if SPREADSHEET_DAYS.contains(&number) {
        let days: f64 = format!("{whole}.{fraction}0").parse().ok()?;
        let since_day_0 = SignedDuration::from_millis((days * DAY_MILLIS).round() as i64);
        return SPREADSHEET_DAY_0.checked_add(since_day_0).ok().map(Number::SpreadsheetDay);
    }
    let counts_in = |per_second: &u64| (FIRST_SECOND..END_SECOND).contains(&(number / per_second));
    let millis = match [1, 1000, 1_000_000, 1_000_000_000].into_iter().find(counts_in) {
        Some(1) => {
            number * 1000
                + fraction.bytes().chain(*b"000").take(3).fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'))
        }
        Some(per_second) => number / (per_second / 1000),
        None if matches!(whole.len(), 8 | 12 | 14) && fraction.is_empty() => {
            return DateTime::strptime("%Y%m%d%H%M%S", format!("{whole:0<14}")).ok().map(Number::Digits);
        }
        None => return None,
    };
    i64::try_from(millis).ok().map(Number::UnixMillis)
}
