//! Dates and times as databases and spreadsheets spell them: a date, then perhaps a time of day, then perhaps a zone.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::TimeZone;

pub const NO_TIME: &str = "this isn't a time such as 2024-03-01 09:30:00 or 1709285400. Check --column";
const NO_ORDER: &str = "this date can be read with the day or the month first: give --date-order dmy or mdy";
const OTHER_ORDER: &str = "this date has its day and month in another order than --date-order or the other rows";
const NO_ZONE: &str =
    "the zone is unclear. Export times with an offset such as +01:00, or with none and give --time-zone";

/// Nearly everywhere that dates have dots, the day comes first.
const DOTTED: &str = "%d.%m.%Y";
/// The dates that can be read with no order given.
const CLEAR_DATES: [&str; 14] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d/%b/%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
    DOTTED,
];
const DAY_FIRST: [&str; 6] = ["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y", "%d-%m-%y", "%d.%m.%y"];
const MONTH_FIRST: [&str; 6] = ["%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y", "%m/%d/%y", "%m-%d-%y", "%m.%d.%y"];
/// How many of those have the whole year. The others may also start with the year, so they show no order.
const WITH_CENTURY: usize = 3;
/// Longer forms come first, as each is matched against the start of the text.
const TIMES: [&str; 7] =
    ["%I:%M:%S%.f %p", "%I.%M.%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H.%M.%S%.f", "%H:%M", "%H.%M"];

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    Dmy,
    Mdy,
}

impl DateOrder {
    pub fn in_words(self) -> &'static str {
        if self == Self::Dmy { "day first" } else { "month first" }
    }

    fn formats(self) -> &'static [&'static str] {
        if self == Self::Dmy { &DAY_FIRST } else { &MONTH_FIRST }
    }

    fn other(self) -> Self {
        if self == Self::Dmy { Self::Mdy } else { Self::Dmy }
    }
}

pub struct Spelled {
    pub local: DateTime,
    pub zone: Option<TimeZone>,
}

pub struct Spellings {
    order: Option<DateOrder>,
    /// The order of the first date that could be read in one way only.
    shown: Option<DateOrder>,
    has_wanted_order: bool,
    /// The last date format that fitted. It is tried first, as a file seldom has two.
    usual: Option<&'static str>,
}

impl Spellings {
    pub fn new(order: Option<DateOrder>) -> Self {
        Self { order, shown: None, has_wanted_order: false, usual: None }
    }

    pub fn order_shown_too_late(&self) -> Option<DateOrder> {
        self.shown.filter(|_| self.has_wanted_order)
    }

    pub fn read(&mut self, text: &str) -> Result<Spelled, &'static str> {
        // ISO 8601, which is what most databases write.
        if text.bytes().take(4).all(|byte| byte.is_ascii_digit())
            && let Ok(pieces) = Pieces::parse(text)
        {
            let named = || pieces.to_time_zone().map_err(|_| NO_ZONE);
            let zone = pieces.to_numeric_offset().map_or_else(named, |offset| Ok(Some(TimeZone::fixed(offset))))?;
            return Ok(Spelled { local: pieces.date().to_datetime(pieces.time().unwrap_or_default()), zone });
        }
        let (date, rest) = self.date(without_weekday(text))?;
        let (time, rest) = time_of_day(rest.trim_start_matches([' ', ',', 'T', 't', ':', '_', '\u{a0}']));
        Ok(Spelled { local: date.to_datetime(time), zone: zone_after_a_time(rest)? })
    }

    /// The date at the start of the text, and what follows it.
    fn date<'a>(&mut self, text: &'a str) -> Result<(Date, &'a str), &'static str> {
        let ordered = self.order.map_or(&[][..], DateOrder::formats);
        // With an order given, it holds for dates with dots too.
        let clear = &CLEAR_DATES[..CLEAR_DATES.len() - usize::from(self.order.is_some())];
        for &format in self.usual.iter().chain(ordered).chain(clear) {
            if let Some(found) = date_in(format, text) {
                self.usual = Some(format);
                // Another row may yet show that this file has the month first, even with dots.
                self.has_wanted_order |= self.order.is_none() && format == DOTTED;
                return Ok(found);
            }
        }
        let read_as =
            |order: DateOrder, count| order.formats().iter().take(count).find_map(|format| date_in(format, text));
        if let Some(order) = self.order {
            return Err(if read_as(order.other(), usize::MAX).is_some() { OTHER_ORDER } else { NO_TIME });
        }
        match [DateOrder::Dmy, DateOrder::Mdy].map(|order| (order, read_as(order, WITH_CENTURY))) {
            [(_, Some(one)), (_, Some(other))] if one == other => Ok(one),
            [(order, Some(found)), (_, None)] | [(_, None), (order, Some(found))] => {
                if *self.shown.get_or_insert(order) == order { Ok(found) } else { Err(OTHER_ORDER) }
            }
            [(_, Some(_)), (_, Some(_))] => {
                self.has_wanted_order = true;
                Err(NO_ORDER)
            }
            _ if read_as(DateOrder::Dmy, usize::MAX).or(read_as(DateOrder::Mdy, usize::MAX)).is_some() => Err(NO_ORDER),
            _ => Err(NO_TIME),
        }
    }
}

/// A zone's name in the tz database, or an offset.
pub fn time_zone(text: &str) -> Result<TimeZone, &'static str> {
    zone_after_a_time(text).ok().flatten().ok_or("give a name such as Europe/Berlin, or an offset such as +08:00")
}

fn without_weekday(text: &str) -> &str {
    let after = |format| BrokenDownTime::parse_prefix(format, text).ok().and_then(|(_, len)| text.get(len..));
    let rest = text.starts_with(char::is_alphabetic).then(|| after("%A").or_else(|| after("%a"))).flatten();
    rest.map_or(text, |rest| rest.trim_start_matches([' ', ',']))
}

fn date_in<'a>(format: &str, text: &'a str) -> Option<(Date, &'a str)> {
    let (fields, len) = BrokenDownTime::parse_prefix(format, text).ok()?;
    // `%Y` would take 24 for a year of the first century, and `%y` the 20 of 2024.
    let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
    text.get(len..).filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit())).map(|rest| (date, rest))
}

/// Midnight, and the whole text, if it doesn't start with a time.
fn time_of_day(text: &str) -> (Time, &str) {
    // Failed attempts are slow, so the forms with AM or PM are tried only where there is an M.
    let formats = TIMES.iter().filter(|format| !format.ends_with('p') || text.contains(['M', 'm']));
    let time_in = |format: &&str| {
        let (fields, len) = BrokenDownTime::parse_prefix(format, text).ok()?;
        Some((fields.to_time().ok()?, text.get(len..)?))
    };
    formats.take_while(|_| !text.is_empty()).find_map(time_in).unwrap_or((Time::midnight(), text))
}

/// `Z`, `UTC`, `+01`, `GMT+0100 (CET)`, `+0000 UTC` or `Europe/Berlin`. Abbreviations are refused: IST is three zones.
fn zone_after_a_time(text: &str) -> Result<Option<TimeZone>, &'static str> {
    let mut words = text.split_whitespace();
    let Some(word) = words.next() else { return Ok(None) };
    let is_utc = |start: &str| start.eq_ignore_ascii_case("UTC") || start.eq_ignore_ascii_case("GMT");
    let zone = word.split_at_checked(3).filter(|(start, _)| is_utc(start)).map_or(word, |(_, offset)| offset);
    let fault = if word.starts_with(char::is_alphabetic) { NO_ZONE } else { NO_TIME };
    // After an offset its name may follow. After anything else, more words would be dropped unread.
    let is_offset = zone.starts_with(['+', '-']);
    if !is_offset && words.next().is_some() {
        return Err(fault);
    }
    match zone {
        "" | "Z" | "z" => Ok(Some(TimeZone::UTC)),
        _ if is_offset || zone.contains('/') => {
            DateTimeParser::new().parse_time_zone(zone).map(Some).map_err(|_| fault)
        }
        _ => Err(fault),
    }
}
