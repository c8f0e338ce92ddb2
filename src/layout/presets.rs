//! The layouts of well-known systems.

use super::Layout;
use super::parts::{Parts, WHOLE};

const START_OF_2026: u64 = 1_767_225_600_000;
const TWITTER_EPOCH: u64 = 1_288_834_974_657;

const fn preset(time_bits: u32, parts: Parts, sequence_bits: u32, epoch_millis: u64) -> Layout {
    Layout { epoch_millis, unit_millis: 1, time_bits, sequence_bits, sequence_above_node: false, parts }
}

const fn node(name: &str, bits: u8) -> Parts {
    Parts::NONE.and(name, bits)
}

impl Layout {
    /// Time 41, datacenter 5, worker 5, sequence 12; milliseconds from 2026-01-01T00:00:00Z, until 2095.
    pub const DEFAULT: Self = preset(41, node("datacenter", 5).and("worker", 5), 12, START_OF_2026);

    /// The default fields, counted from Twitter's epoch. MyBatis-Plus and bwmarrin/snowflake use this layout too.
    pub const TWITTER: Self = Self { epoch_millis: TWITTER_EPOCH, ..Self::DEFAULT };

    /// Meituan Leaf: time 41, worker 10, sequence 12, from Twitter's epoch.
    pub const LEAF: Self = preset(41, node("worker", 10), 12, TWITTER_EPOCH);

    /// Baidu UidGenerator's documented setup: time 29, worker 21, sequence 13; seconds from 2016-09-20 in UTC+8.
    pub const UID_GENERATOR: Self = Self { unit_millis: 1000, ..preset(29, node("worker", 21), 13, 1_474_300_800_000) };

    /// Discord: time 42, worker 5, process 5, sequence 12.
    pub const DISCORD: Self = preset(42, node("worker", 5).and("process", 5), 12, 1_420_070_400_000);

    /// Instagram: time 41, shard 13, sequence 10.
    pub const INSTAGRAM: Self = preset(41, node("shard", 13), 10, 1_314_220_021_721);

    /// Mastodon: time 48, sequence 16, no node; Unix milliseconds.
    pub const MASTODON: Self = preset(48, Parts::NONE, 16, 0);

    /// Sonyflake: time 39, sequence 8, machine 16; ticks of 10 ms from 2014-09-01.
    pub const SONYFLAKE: Self =
        Self { unit_millis: 10, sequence_above_node: true, ..preset(39, node("machine", 16), 8, 1_409_529_600_000) };

    /// Sonyflake v2: the same fields from 2025-01-01.
    pub const SONYFLAKE_V2: Self = Self { epoch_millis: 1_735_689_600_000, ..Self::SONYFLAKE };

    /// TSID: time 42, node 10, sequence 12, from 2020-01-01.
    pub const TSID: Self = preset(42, node(WHOLE, 10), 12, 1_577_836_800_000);

    /// Time 41, node 5, sequence 7, from 2026-01-01. Every ID is below 2^53, so a JavaScript number holds it exactly.
    pub const JS_SAFE: Self = preset(41, node(WHOLE, 5), 7, START_OF_2026);

    /// Every preset, with the name that [`str::parse`] knows it by.
    pub fn presets() -> impl Iterator<Item = (&'static str, Layout)> {
        [
            ("default", Self::DEFAULT),
            ("twitter", Self::TWITTER),
            ("leaf", Self::LEAF),
            ("uid-generator", Self::UID_GENERATOR),
            ("discord", Self::DISCORD),
            ("instagram", Self::INSTAGRAM),
            ("mastodon", Self::MASTODON),
            ("sonyflake", Self::SONYFLAKE),
            ("sonyflake-v2", Self::SONYFLAKE_V2),
            ("tsid", Self::TSID),
            ("js-safe", Self::JS_SAFE),
        ]
        .into_iter()
    }
}
