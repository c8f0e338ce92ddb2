//! Notices signs that an ID is being decoded with the wrong layout, or was rounded on its way here.

use std::fmt;

use floeid::{Id, Layout};

use crate::utc::Utc;

const HOUR: u64 = 3_600_000;
const DAY: u64 = 24 * HOUR;
/// 2010-01-01. None of the systems that the presets come from issued an ID before then.
const EARLIEST: u64 = 1_262_304_000_000;

/// Judges IDs against one layout and today's date.
#[derive(Clone)]
pub struct Judge {
    pub layout: Layout,
    /// Whether the user chose the layout. If so, an odd date alone is no reason for doubt.
    pub chosen: bool,
    now: Utc,
}

impl Judge {
    pub fn new(layout: Layout, chosen: bool, now: Utc) -> Self {
        Self { layout, chosen, now }
    }

    /// The reason, if any, to think that this ID isn't from the layout.
    pub fn doubt(&self, id: Id) -> Option<Doubt<'_>> {
        let doubtful = if self.chosen {
            !self.layout.fits(id) || self.is_too_small(id)
        } else {
            !self.is_plausible(&self.layout, id)
        };
        doubtful.then(|| self.implausible(id))
    }

    /// The explanation for an ID that is already known to be doubtful.
    pub fn implausible(&self, id: Id) -> Doubt<'_> {
        Doubt { judge: self, id }
    }

    /// Whether the ID fits `layout`, and has a date from the epoch's second day to a day from now. The first day is
    /// left out because any small number decodes to it.
    pub fn is_plausible(&self, layout: &Layout, id: Id) -> bool {
        let second_day = layout.epoch_millis().saturating_add(DAY);
        let dates = EARLIEST.max(second_day)..self.now.0 + DAY;
        layout.fits(id) && dates.contains(&layout.decode(id).unix_millis())
    }

    /// Whether the ID lies in the epoch's first hour, in which hardly any system issued IDs. An epoch less than a day
    /// old is the exception: it was probably set for a system that has only just started.
    fn is_too_small(&self, id: Id) -> bool {
        let epoch = self.layout.epoch_millis();
        self.layout.decode(id).unix_millis() - epoch < HOUR && self.now.0.saturating_sub(epoch) > DAY
    }
}

/// Displays what is doubtful about an ID, and which presets would give it a plausible date.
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

/// Whether the ID has 18 digits or more, and only zeros after the 15th, as a spreadsheet leaves it. This is no proof:
/// one real ID in 1,000 (of 18 digits) or in 10,000 (of 19) looks the same.
pub fn may_be_rounded(id: Id) -> bool {
    let raw = u64::from(id);
    raw >= 10_u64.pow(17) && raw.is_multiple_of(10_u64.pow(raw.ilog10() + 1 - 15))
}
