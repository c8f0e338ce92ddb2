//! Reads times that are written as a bare number.
//!
//! The number's size tells its kind. For dates from 1980 on, the ranges of Unix seconds, milliseconds, microseconds and
//! nanoseconds and of a spreadsheet's days don't overlap. A number in none of them may be a date such as `20240301`.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

/// 1980-01-01 in Unix seconds.
const FIRST_SECOND: u64 = 315_532_800;
/// The first Unix second that has 11 digits, in the year 2286.
const END_SECOND: u64 = 10_000_000_000;
/// The years 1980 to 2099, in days since [`SPREADSHEET_DAY_0`].
const SPREADSHEET_DAYS: std::ops::Range<u64> = 29_221..73_051;
const SPREADSHEET_DAY_0: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);
const DAY_MILLIS: f64 = 86_400_000.0;

pub enum Number {
    /// Converted from Unix seconds, milliseconds, microseconds or nanoseconds.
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
    if let Some(millis) = unix_millis(number, fraction) {
        return i64::try_from(millis).ok().map(Number::UnixMillis);
    }
    if matches!(whole.len(), 8 | 12 | 14) && fraction.is_empty() {
        let to_the_second = format!("{whole:0<14}");
        return DateTime::strptime("%Y%m%d%H%M%S", to_the_second).ok().map(Number::Digits);
    }
    None
}

/// Reads the number in the one unit that puts it between 1980 and 2286. `fraction` is its digits after the point.
fn unix_millis(number: u64, fraction: &str) -> Option<u64> {
    let gives_a_usual_date = |per_second: &u64| (FIRST_SECOND..END_SECOND).contains(&(number / per_second));
    let per_second = [1, 1000, 1_000_000, 1_000_000_000].into_iter().find(gives_a_usual_date)?;
    if per_second > 1 {
        return Some(number / (per_second / 1000));
    }
    let three_digits = fraction.bytes().chain(*b"000").take(3);
    let millis = three_digits.fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
    Some(number * 1000 + millis)
}
