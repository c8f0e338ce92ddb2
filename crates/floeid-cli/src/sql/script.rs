//! A layout's numbers, put into the SQL templates.
//!
//! The only texts that go in are a layout and a service name. Neither can hold a quote or a `$`.

use floeid::store::Service;
use floeid::{Layout, OwnNode};

use crate::failure;

/// The sequence in PostgreSQL holds a Unix millisecond above this many bits of counter. That lasts until the year 2248.
const COUNTER_BITS: u32 = 20;
/// Far more than a server can draw. The counter's other values are the room that `postgres.sql` needs for failed draws.
const MOST_IN_A_MILLISECOND: u64 = 1 << 14;

type Values = Vec<(&'static str, String)>;

pub fn mysql(layout: &Layout) -> anyhow::Result<String> {
    Ok(fill(include_str!("mysql.sql"), &common_values(layout)?))
}

pub struct Postgres {
    layout: Layout,
    values: Values,
    per_millisecond: u64,
}

impl Postgres {
    /// Refuses a layout that can't work, before a node is reserved for it.
    pub fn new(layout: &Layout) -> anyhow::Result<Self> {
        // Each millisecond has its own share of a longer tick, as a server that crashed can be back within the tick.
        let per_millisecond = MOST_IN_A_MILLISECOND.min((1 << layout.sequence_bits()) / unit_millis(layout));
        if per_millisecond == 0 {
            return Err(failure::usage("floeid_next() needs a sequence number for each millisecond of a tick"));
        }
        Ok(Self { layout: *layout, values: common_values(layout)?, per_millisecond })
    }

    pub fn with(mut self, service: &Service, own: OwnNode, is_store_local: bool) -> String {
        let last_millis = self.layout.last_millis().min(i64::MAX as u64 >> COUNTER_BITS);
        self.values.extend([
            ("service", service.to_string()),
            ("node", own.node.to_string()),
            ("is_store_local", is_store_local.to_string()),
            ("first_millis", own.free_from_millis.min(i64::MAX as u64 >> COUNTER_BITS).to_string()),
            ("last_millis", last_millis.to_string()),
            ("counter_bits", COUNTER_BITS.to_string()),
            ("per_millisecond", self.per_millisecond.to_string()),
            ("id_of_currval", self.id_of("currval('floeid_word')", own.node)),
            ("id_of_word", self.id_of("word", own.node)),
            ("clock_millis", "floor(date_part('epoch', clock_timestamp()) * 1000)::bigint".to_owned()),
        ]);
        fill(include_str!("postgres.sql"), &self.values)
    }

    /// SQL for the ID of `word`, a value of the sequence.
    fn id_of(&self, word: &str, node: u64) -> String {
        let layout = &self.layout;
        let field = |node, sequence| layout.compose(layout.epoch_millis(), node, sequence).map_or(0, u64::from);
        let millis = format!("(({word} >> {COUNTER_BITS}) - {})", layout.epoch_millis());
        let counter = format!("({word} & {})", (1 << COUNTER_BITS) - 1);
        let (tick, sequence) = match unit_millis(layout) {
            1 => (millis, counter),
            unit => {
                (format!("({millis} / {unit})"), format!("({millis} % {unit} * {} + {counter})", self.per_millisecond))
            }
        };
        format!("({tick} << {}) + {} + {sequence} * {}", time_shift(layout), field(node, 0), field(0, 1))
    }
}

fn common_values(layout: &Layout) -> anyhow::Result<Values> {
    if layout.epoch_millis() > i64::MAX as u64 >> COUNTER_BITS {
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

/// The numbers that decide which ID a row gets. The names of the node's parts and the width of the time don't.
fn packing(layout: &Layout) -> String {
    let node_mask = layout.compose(layout.epoch_millis(), layout.max_node(), 0).map_or(0, u64::from);
    format!("{}/{}/{}/{node_mask}", layout.epoch_millis(), unit_millis(layout), time_shift(layout))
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
