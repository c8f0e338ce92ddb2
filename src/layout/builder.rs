//! Making a layout, and the rules every layout obeys.

use std::time::Duration;

use super::parts::{Parts, WHOLE};
use super::{Layout, LayoutError, mask};

/// 9999-12-31T23:59:59.999Z.
const LAST_EPOCH_MILLIS: u64 = 253_402_300_799_999;

/// Sets a [`Layout`]'s fields. They may take up to 64 bits together.
///
/// ```
/// let wide = floeid::Layout::builder().time_bits(41).node_bits(2).sequence_bits(20).build()?;
/// assert_eq!(wide.max_node(), 3);
/// # Ok::<(), floeid::LayoutError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct LayoutBuilder {
    layout: Layout,
    unit: Duration,
    parts: Vec<(String, u32)>,
}

impl LayoutBuilder {
    pub(super) fn new() -> Self {
        Self { layout: Layout::DEFAULT, unit: Layout::DEFAULT.unit(), parts: Vec::new() }
    }

    /// The width of the time field.
    pub fn time_bits(mut self, bits: u32) -> Self {
        self.layout.time_bits = bits;
        self
    }

    /// Makes the node one undivided field of this width, which may be 0.
    pub fn node_bits(mut self, bits: u32) -> Self {
        self.parts = vec![(WHOLE.to_owned(), bits)];
        self
    }

    /// Adds a named part to the node, in lower bits than the parts added before. The first call replaces the default
    /// parts, `datacenter` and `worker`.
    ///
    /// A node has up to 4 parts. A name is up to 16 ASCII letters, digits and `_`, and starts with a letter. It is
    /// kept in lower case.
    pub fn node_part(mut self, name: &str, bits: u32) -> Self {
        self.parts.push((name.trim().to_ascii_lowercase(), bits));
        self
    }

    /// The width of the sequence: a node issues at most 2^bits IDs in a tick.
    pub fn sequence_bits(mut self, bits: u32) -> Self {
        self.layout.sequence_bits = bits;
        self
    }

    /// Puts the sequence between the time and the node, as Sonyflake does.
    pub fn sequence_above_node(mut self, above: bool) -> Self {
        self.layout.sequence_above_node = above;
        self
    }

    /// The Unix millisecond at which tick 0 starts.
    pub fn epoch_millis(mut self, unix_millis: u64) -> Self {
        self.layout.epoch_millis = unix_millis;
        self
    }

    /// The length of a tick: whole milliseconds, 1 or more.
    pub fn unit(mut self, unit: Duration) -> Self {
        self.unit = unit;
        self
    }

    /// Checks the settings, and makes the layout.
    ///
    /// # Errors
    ///
    /// - The time field has no bits, all fields take over 64 bits, or the node and the sequence take over 62.
    /// - The unit is zero, or not a whole number of milliseconds.
    /// - The epoch is after the year 9999, or the time field reaches Unix millisecond 2^63.
    /// - The node has over 4 parts, or a named part has no bits.
    /// - A part's name is malformed, is given twice, or is one of `time`, `sequence`, `unit`, `epoch`, `id` and
    ///   `unix_ms`. The name `node` is allowed only for a node's sole part.
    pub fn build(self) -> Result<Layout, LayoutError> {
        let Self { mut layout, unit, parts } = self;
        layout.unit_millis = u64::try_from(unit.as_millis()).unwrap_or(0);
        if layout.unit_millis == 0 || layout.unit() != unit {
            return Err(LayoutError::new(format!("unit {unit:?} is not a whole number of milliseconds, 1 or more")));
        }
        if !parts.is_empty() {
            layout.parts = Parts::checked(&parts)?;
        }
        // If the node or the sequence has no bits, their order changes no ID. Such layouts must compare equal, so they
        // all get the same order.
        layout.sequence_above_node &= layout.node_bits() > 0 && layout.sequence_bits > 0;
        validate(layout)
    }
}

/// Returns the layout if its widths and its span of time are possible.
pub(super) fn validate(layout: Layout) -> Result<Layout, LayoutError> {
    let [time, node, sequence] = [layout.time_bits, layout.node_bits(), layout.sequence_bits].map(u64::from);
    let total = time + node + sequence;
    let epoch = layout.epoch_millis;
    let fault = if time == 0 {
        "time has 0 bits; give it 1 or more".to_owned()
    } else if total > 64 {
        format!("time {time} + node {node} + sequence {sequence} make {total} bits; an ID has at most 64")
    } else if node + sequence > 62 {
        format!("node {node} + sequence {sequence} leave time only the sign bit; together they may take 0 to 62 bits")
    } else if epoch > LAST_EPOCH_MILLIS {
        format!("epoch {epoch} is out of range: give Unix milliseconds from 0 to {LAST_EPOCH_MILLIS}")
    } else if i64::try_from(layout.end_of(mask(layout.time_bits))).is_err() {
        format!("{time} time bits of {:?} run past 2^63 milliseconds; use fewer bits or a shorter unit", layout.unit())
    } else {
        return Ok(layout);
    };
    Err(LayoutError::new(fault))
}
