//! Fills in the `{name}` placeholders of the SQL templates.
//!
//! Nothing is escaped. The only values that come from the user as text are a layout and a service's name, and neither
//! can hold a quote or a `$`.

use floeid::store::Service;
use floeid::{Layout, OwnNode};

use crate::failure;

/// A value of the PostgreSQL sequence `floeid_word` is a Unix millisecond, followed by this many bits of counter.
const COUNTER_BITS: u32 = 20;
/// The last Unix millisecond that fits in that sequence, in the year 2248.
const LAST_WORD_MILLIS: u64 = i64::MAX as u64 >> COUNTER_BITS;
/// The most IDs in one millisecond, which is far more than a server can make. A call that finds the millisecond full
/// has still raised the counter, so the counter needs room above this.
const MOST_IN_A_MILLISECOND: u64 = 1 << 14;

type Values = Vec<(&'static str, String)>;

pub fn mysql(layout: &Layout) -> anyhow::Result<String> {
    Ok(fill(include_str!("mysql.sql"), &common_values(layout)?))
}

pub struct Postgres {
    layout: Layout,
    values: Values,
    /// How many IDs one millisecond can have.
    per_millisecond: u64,
}

impl Postgres {
    /// Checks the layout. This is apart from `render`, so that no node is reserved for a layout that can't work.
    pub fn new(layout: &Layout) -> anyhow::Result<Self> {
        // In a tick of several milliseconds, each millisecond gets its own share of the sequence numbers. A server
        // that crashes and is back within the same tick then can't reuse the numbers that it had issued.
        let share = (1 << layout.sequence_bits()) / unit_millis(layout);
        let per_millisecond = MOST_IN_A_MILLISECOND.min(share);
        if per_millisecond == 0 {
            return Err(failure::usage("floeid_next() needs a sequence number for each millisecond of a tick"));
        }
        Ok(Self { layout: *layout, values: common_values(layout)?, per_millisecond })
    }

    /// The script for the reserved node. `is_store_local` means that no `--store` was given.
    pub fn render(mut self, service: &Service, own: OwnNode, is_store_local: bool) -> String {
        let last_millis = self.layout.last_millis().min(LAST_WORD_MILLIS);
        self.values.extend([
            ("service", service.to_string()),
            ("node", own.node.to_string()),
            ("is_store_local", is_store_local.to_string()),
            ("first_millis", own.free_from_millis.min(LAST_WORD_MILLIS).to_string()),
            ("last_millis", last_millis.to_string()),
            ("counter_bits", COUNTER_BITS.to_string()),
            ("per_millisecond", self.per_millisecond.to_string()),
            ("id_of_currval", self.id_of("currval('floeid_word')", own.node)),
            ("id_of_word", self.id_of("word", own.node)),
            ("clock_millis", "floor(date_part('epoch', clock_timestamp()) * 1000)::bigint".to_owned()),
        ]);
        fill(include_str!("postgres.sql"), &self.values)
    }

    /// An SQL expression that turns `word`, an expression for a value of `floeid_word`, into an ID.
    fn id_of(&self, word: &str, node: u64) -> String {
        let layout = &self.layout;
        let node_in_place = id_at_the_epoch(layout, node, 0);
        // The sequence isn't in the lowest bits of every layout. This is how much an ID grows with each number.
        let sequence_weight = id_at_the_epoch(layout, 0, 1);
        let millis = format!("(({word} >> {COUNTER_BITS}) - {})", layout.epoch_millis());
        let counter = format!("({word} & {})", (1 << COUNTER_BITS) - 1);
        let (tick, sequence) = match unit_millis(layout) {
            1 => (millis, counter),
            unit => {
                (format!("({millis} / {unit})"), format!("({millis} % {unit} * {} + {counter})", self.per_millisecond))
            }
        };
        format!("({tick} << {}) + {node_in_place} + {sequence} * {sequence_weight}", time_shift(layout))
    }
}

fn common_values(layout: &Layout) -> anyhow::Result<Values> {
    if layout.epoch_millis() > LAST_WORD_MILLIS {
        return Err(failure::usage("the epoch is too far ahead for SQL: check --epoch"));
    }
    let shift = time_shift(layout);
    Ok(vec![
        ("layout", layout.to_string()),
        ("packing", packing(layout)),
        ("epoch", layout.epoch_millis().to_string()),
        ("unit", unit_millis(layout).to_string()),
        ("time_shift", shift.to_string()),
        ("tick_mask", (u64::MAX >> shift).min(i64::MAX as u64).to_string()),
    ])
}

/// The layout as the comment of `floeid_word` records it, in version 1 of that format: `EPOCH/UNIT/SHIFT/NODE_MASK`.
///
/// These four numbers decide which ID a value of the sequence becomes. The names of the node's parts and the width of
/// the time field don't, so a later script may change them.
fn packing(layout: &Layout) -> String {
    let node_mask = id_at_the_epoch(layout, layout.max_node(), 0);
    format!("{}/{}/{}/{node_mask}", layout.epoch_millis(), unit_millis(layout), time_shift(layout))
}

/// An ID whose tick is 0, and which therefore has only the bits of its node and its sequence.
fn id_at_the_epoch(layout: &Layout, node: u64, sequence: u64) -> u64 {
    layout.compose(layout.epoch_millis(), node, sequence).map_or(0, u64::from)
}

fn unit_millis(layout: &Layout) -> u64 {
    layout.unit().as_millis() as u64
}

fn time_shift(layout: &Layout) -> u32 {
    layout.node_bits() + layout.sequence_bits()
}

fn fill(template: &str, values: &Values) -> String {
    values.iter().fold(template.to_owned(), |text, (name, value)| text.replace(&format!("{{{name}}}"), value))
}
