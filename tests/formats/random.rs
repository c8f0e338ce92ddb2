//! Seeded inputs.

use std::time::Duration;

use fastrand::Rng;
use floeid::Layout;

/// Every magnitude is equally likely.
pub fn number(rng: &mut Rng) -> u64 {
    rng.u64(..) >> rng.u32(..64)
}

pub fn layout(rng: &mut Rng) -> Layout {
    loop {
        let mut builder = Layout::builder()
            .time_bits(rng.u32(1..=63))
            .sequence_bits(rng.u32(..=30))
            .sequence_above_node(rng.bool())
            .epoch_millis(rng.u64(..2_000_000_000_000))
            .unit(Duration::from_millis([1, 1, 7, 10, 1000, 60_000][rng.usize(..6)]));
        match rng.usize(..=4) {
            0 => builder = builder.node_bits(rng.u32(..=20)),
            parts => {
                for name in &["region", "rack_2", "host", "a_name_of_16_len"][..parts] {
                    builder = builder.node_part(name, rng.u32(1..=8));
                }
            }
        }
        if let Ok(layout) = builder.build() {
            return layout;
        }
    }
}
