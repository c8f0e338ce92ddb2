//! Signs that an ID was read with the wrong layout, or is no longer what was issued.

use std::fmt;

use floeid::{Id, Layout};

use crate::args::LayoutArgs;
use crate::utc::Utc;

const HOUR: u64 = 3_600_000;
const DAY: u64 = 24 * HOUR;
/// 2010-01-01: none of the presets' systems is older.
const EARLIEST: u64 = 1_262_304_000_000;

/// Judges IDs against one layout and today's date.
#[derive(Clone)]
pub struct Judge {
    pub layout: Layout,
    /// Whether the user chose the layout. If so, only the ID is questioned.
    pub chosen: bool,
    now: Utc,
}

impl Judge {
    pub fn new(args: &LayoutArgs) -> anyhow::Result<Self> {
        Ok(Self { layout: args.resolve()?, chosen: args.is_given(), now: Utc::now() })
    }

    /// Why the layout may be the wrong one for this ID.
    pub fn doubt(&self, id: Id) -> Option<Doubt<'_>> {
        let doubtful = if self.chosen {
            !self.layout.fits(id) || self.is_too_small(id)
        } else {
            !self.is_plausible(&self.layout, id)
        };
        doubtful.then(|| self.implausible(id))
    }

    pub fn implausible(&self, id: Id) -> Doubt<'_> {
        Doubt { judge: self, id }
    }

    /// A date in the epoch's first day is what any small number gives.
    pub fn is_plausible(&self, layout: &Layout, id: Id) -> bool {
        let dates = EARLIEST.max(layout.epoch_millis().saturating_add(DAY))..self.now.0 + DAY;
        layout.fits(id) && dates.contains(&layout.decode(id).unix_millis())
    }

    /// Hardly any system issued IDs in its epoch's first hour, unless that was today.
    fn is_too_small(&self, id: Id) -> bool {
        let epoch = self.layout.epoch_millis();
        self.layout.decode(id).unix_millis() - epoch < HOUR && self.now.0.saturating_sub(epoch) > DAY
    }
}

pub struct Doubt<'a> {
    judge: &'a Judge,
    id: Id,
}

impl fmt::Display for Doubt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { judge, id } = *self;
        if judge.chosen && judge.is_too_small(id) {
            return f.write_str("the number is too small to be from this layout: it may be older, or no Snowflake ID");
        }
        let fault = if judge.layout.fits(id) { "the date is implausible" } else { "the ID is wider than the layout" };
        let presets: Vec<_> = Layout::presets()
            .filter(|(_, preset)| judge.is_plausible(preset, id))
            .map(|(name, preset)| format!("{name} ({})", Utc(preset.decode(id).unix_millis()).day()))
            .collect();
        if presets.is_empty() {
            write!(f, "{fault}, and no preset gives a plausible date: check --layout, --epoch and --encoding")
        } else {
            write!(f, "{fault}; try --layout {}", presets.join(", "))
        }
    }
}

/// Spreadsheets keep 15 digits and fill up with zeros. One real ID in 1,000 to 10,000 looks like that too.
pub fn may_be_rounded(id: Id) -> bool {
    let raw = u64::from(id);
    raw >= 10_u64.pow(17) && raw.is_multiple_of(10_u64.pow(raw.ilog10() + 1 - 15))
}
