//! `--layout` and `--epoch`.

use std::sync::Once;

use floeid::Layout;
use tracing::warn;

use super::values;
use crate::failure;

#[derive(clap::Args)]
pub struct LayoutArgs {
    /// A preset (see `floeid layouts`), or fields from high bits to low: time=39,sequence=8,node=16,unit=10ms
    #[arg(long, env = "FLOEID_LAYOUT", hide_env_values = true)]
    layout: Option<Layout>,
    /// Replaces the layout's epoch: Unix milliseconds or a date, in UTC unless it has an offset
    #[arg(long, env = "FLOEID_EPOCH", hide_env_values = true, value_parser = values::time_since_1970)]
    epoch: Option<u64>,
}

impl LayoutArgs {
    pub fn resolve(&self) -> anyhow::Result<Layout> {
        let mut layout = self.layout.unwrap_or_default();
        if let Some(epoch) = self.epoch {
            layout = layout.with_epoch_millis(epoch).map_err(failure::usage)?;
        }
        static TOLD: Once = Once::new();
        TOLD.call_once(|| warn_of_a_mistyped_epoch(layout.epoch_millis()));
        Ok(layout)
    }

    /// Whether the user said anything about the layout.
    pub fn is_given(&self) -> bool {
        self.layout.is_some() || self.epoch.is_some()
    }
}

/// Warns if the epoch looks like a year or like Unix seconds. It isn't refused or corrected, because IDs may already
/// have been issued with it.
fn warn_of_a_mistyped_epoch(epoch: u64) {
    let meant = match epoch {
        1970..=2100 => format!("a year, write --epoch {epoch}-01-01"),
        1_000_000_000..10_000_000_000 => format!("Unix seconds, write {epoch}000"),
        _ => return,
    };
    warn!(
        "the epoch {epoch} is read as milliseconds, so it is in 1970. If it is {meant}. Keep it for IDs that were \
         issued with it"
    );
}
