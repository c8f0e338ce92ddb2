//! `floeid layouts`.

use floeid::Layout;

use crate::table;
use crate::utc::Utc;

pub fn run() -> anyhow::Result<()> {
    let rows = Layout::presets().map(|(name, layout)| {
        let text = layout.to_string();
        [
            name.to_owned(),
            text.split(",unit=").next().unwrap_or_default().to_owned(),
            format!("{:?}", layout.unit()),
            Utc(layout.epoch_millis()).to_string(),
            (layout.max_node() + 1).to_string(),
            ((1000 << layout.sequence_bits()) / layout.unit().as_millis()).to_string(),
            Utc(layout.last_millis()).day(),
        ]
    });
    table::print(["NAME", "BITS", "UNIT", "EPOCH", "NODES", "IDS/S/NODE", "LAST DAY"], rows)
}
