//! `floeid layouts`: prints a table of the presets.

use floeid::Layout;

use crate::text_table;
use crate::utc::Utc;

pub fn run() -> anyhow::Result<()> {
    let rows = Layout::presets().map(|(name, layout)| {
        let text = layout.to_string();
        let bits = text.split(",unit=").next().unwrap_or_default();
        let cap = (1000 << layout.sequence_bits()) / layout.unit().as_millis();
        [
            name.to_owned(),
            bits.to_owned(),
            format!("{:?}", layout.unit()),
            Utc(layout.epoch_millis()).to_string(),
            (layout.max_node() + 1).to_string(),
            cap.to_string(),
            Utc(layout.last_millis()).day(),
        ]
    });
    text_table::print(["NAME", "BITS", "UNIT", "EPOCH", "NODES", "IDS/S/NODE", "LAST DAY"], rows)
}
