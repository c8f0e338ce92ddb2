//! Reading and writing IDs. None of this needs a generator.

use floeid::{Encoding, Id, Layout};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::failure::Failure;

/// Unix milliseconds, a date, or a time with its offset.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a time must be a date, or a whole number of Unix milliseconds")]
pub(crate) enum Time {
    Millis(i64),
    Text(String),
}

impl Time {
    /// A fraction of a millisecond rounds up, as on the command line.
    fn unix_millis(&self) -> Result<i64, Failure> {
        let text = match self {
            Self::Millis(millis @ 1_000_000_000..10_000_000_000) => {
                return Err(Failure::invalid(format_args!(
                    "{millis} looks like Unix seconds: give milliseconds, or a date"
                )));
            }
            Self::Millis(millis) => return Ok(*millis),
            Self::Text(text) => text.trim(),
        };
        let refuse = |fault: &dyn std::fmt::Display| Failure::invalid(format_args!("{text:?} can't be used: {fault}"));
        let pieces = Pieces::parse(text).map_err(|error| refuse(&error))?;
        // The two languages would take it for local time, and the command line for UTC.
        let offset = pieces.to_numeric_offset().or(pieces.time().is_none().then_some(Offset::UTC));
        let offset = offset.ok_or_else(|| refuse(&"a time of day needs its zone"))?;
        let time = offset.to_timestamp(pieces.date().to_datetime(pieces.time().unwrap_or_default()));
        let time = time.map_err(|error| refuse(&error))?;
        Ok(time.as_millisecond() + i64::from(time.subsec_nanosecond() % 1_000_000 > 0))
    }
}

pub(crate) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    // By way of a `Value`, so that a message names no line and column of a text that the user has never seen.
    serde_json::from_str::<Value>(json).and_then(T::deserialize).map_err(Failure::invalid)
}

pub(crate) fn resolve_layout(layout: Option<Layout>, epoch: Option<&Time>) -> Result<Layout, Failure> {
    let layout = layout.unwrap_or_default();
    let Some(epoch) = epoch else { return Ok(layout) };
    let millis = u64::try_from(epoch.unix_millis()?).map_err(|_| Failure::invalid("the epoch can't be before 1970"))?;
    layout.with_epoch_millis(millis).map_err(Failure::invalid)
}

/// An encoding by its name.
///
/// # Errors
///
/// No encoding has this name.
pub fn encoding(name: &str) -> Result<Encoding, Failure> {
    name.parse().map_err(Failure::invalid)
}

/// The ID that `text` is in this encoding.
///
/// # Errors
///
/// The encoding is unknown, or the text is no ID in it.
pub fn parse(text: &str, encoding_name: &str) -> Result<u64, Failure> {
    if text.starts_with('-') {
        return Err(Failure::invalid("an ID is never negative. For all 64 bits of a signed column, add 2^64"));
    }
    Id::parse(text.trim(), encoding(encoding_name)?).map(u64::from).map_err(Failure::invalid)
}

/// An ID, given in decimal, in another encoding.
///
/// # Errors
///
/// The encoding is unknown, or the text is no ID.
pub fn encode(decimal: &str, encoding_name: &str) -> Result<String, Failure> {
    Ok(Id::from(parse(decimal, "decimal")?).encode(encoding(encoding_name)?).to_string())
}

/// Takes `{id, layout, epoch}`, and gives `{unix_ms, node, sequence, parts}`.
///
/// # Errors
///
/// One of the three can't be read.
pub fn decode(json: &str) -> Result<String, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        id: String,
        layout: Option<Layout>,
        epoch: Option<Time>,
    }
    let Request { id, layout, epoch } = from_json(json)?;
    let fields = resolve_layout(layout, epoch.as_ref())?.decode(parse(&id, "decimal")?);
    let parts = Map::from_iter(fields.parts().map(|(name, value)| (name.to_owned(), value.into())));
    let (unix_ms, node, sequence) = (fields.unix_millis(), fields.node(), fields.sequence());
    Ok(json!({ "unix_ms": unix_ms, "node": node, "sequence": sequence, "parts": parts }).to_string())
}

/// Takes `{start, end, layout, epoch}`, and gives the lowest and the highest ID as strings, or `null`.
///
/// # Errors
///
/// One of the four can't be read.
pub fn id_range(json: &str) -> Result<String, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        start: Time,
        end: Time,
        layout: Option<Layout>,
        epoch: Option<Time>,
    }
    let Request { start, end, layout, epoch } = from_json(json)?;
    // No layout has IDs before 1970.
    let [start, end] = [start.unix_millis()?, end.unix_millis()?].map(|millis| u64::try_from(millis).unwrap_or(0));
    let ids = resolve_layout(layout, epoch.as_ref())?.id_range(start..end);
    Ok(json!(ids.map(|ids| ids.into_inner())).to_string())
}

/// Each preset's name, with its fields as text.
pub fn layouts() -> String {
    Value::from_iter(Layout::presets().map(|(name, layout)| (name, layout.to_string()))).to_string()
}
