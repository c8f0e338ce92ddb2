//! The node's named parts, such as `datacenter` and `worker`.
//!
//! They are kept in fixed-size arrays, so that a layout is `Copy` and the presets can be constants.

use super::error::{LayoutError, check_width};
use super::mask;

const MAX_PARTS: usize = 4;
const MAX_NAME: usize = 16;

/// A node that isn't divided is kept as a single part with this name.
pub(super) const WHOLE: &str = "node";

/// No part may have one of these names. They are already keys in a layout's text, or in a decoded ID's JSON.
const TAKEN_NAMES: [&str; 7] = ["time", "sequence", "unit", "epoch", "id", "unix_ms", WHOLE];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Part {
    name: [u8; MAX_NAME],
    name_len: u8,
    bits: u8,
}

/// The parts from high bits to low.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Parts {
    slots: [Part; MAX_PARTS],
    /// How many of the slots are in use.
    len: u8,
    /// The width of all parts together.
    bits: u8,
}

impl Parts {
    pub const NONE: Self =
        Self { slots: [Part { name: [0; MAX_NAME], name_len: 0, bits: 0 }; MAX_PARTS], len: 0, bits: 0 };

    /// Appends a part that is known to be valid.
    pub const fn and(mut self, name: &str, bits: u8) -> Self {
        let part = &mut self.slots[self.len as usize];
        part.name.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        part.name_len = name.len() as u8;
        part.bits = bits;
        self.len += 1;
        self.bits += bits;
        self
    }

    /// Makes the parts from names and widths that a user gave, and refuses any that break a rule.
    pub fn checked(fields: &[(String, u32)]) -> Result<Self, LayoutError> {
        if fields.len() > MAX_PARTS {
            return Err(LayoutError::new(format!("the node has {} parts; at most {MAX_PARTS} fit", fields.len())));
        }
        let mut parts = Self::NONE;
        for (name, bits) in fields {
            let whole = name == WHOLE && fields.len() == 1;
            if whole && *bits == 0 {
                // The layout has no node field.
                break;
            }
            if !whole {
                parts.check_name(name)?;
            }
            if !(1..=62).contains(bits) {
                return Err(LayoutError::new(format!("{name} has {bits} bits; give it 1 to 62")));
            }
            parts = parts.and(name, *bits as u8);
        }
        Ok(parts)
    }

    fn check_name(&self, name: &str) -> Result<(), LayoutError> {
        let plain = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let fault = if !plain || name.len() > MAX_NAME {
            format!("use up to {MAX_NAME} letters, digits and `_`, starting with a letter")
        } else if TAKEN_NAMES.contains(&name) {
            format!("these names are taken: {}", TAKEN_NAMES.join(", "))
        } else if self.iter().any(|(earlier, _)| earlier == name) {
            "it is given twice".to_owned()
        } else {
            return Ok(());
        };
        Err(LayoutError::new(format!("{name:?} can't name a part of the node: {fault}")))
    }

    pub fn bits(&self) -> u32 {
        self.bits.into()
    }

    /// Each part's name and width.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u32)> {
        self.slots[..self.len.into()]
            .iter()
            .map(|part| (str::from_utf8(&part.name[..part.name_len.into()]).unwrap_or_default(), part.bits.into()))
    }

    /// Each part's name and its value in `node`.
    pub fn split(&self, node: u64) -> impl Iterator<Item = (&str, u64)> {
        let mut shift = self.bits();
        self.iter().map(move |(name, bits)| {
            shift -= bits;
            (name, (node >> shift) & mask(bits))
        })
    }

    /// The node whose parts have these values. It is the reverse of `split`.
    pub fn join(&self, values: &[(&str, u64)]) -> Result<u64, LayoutError> {
        let mismatch = || {
            let given = values.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
            let wanted = self.iter().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            LayoutError::new(format!("the layout's node is made of ({wanted}), but ({given}) was given"))
        };
        if values.len() != usize::from(self.len) {
            return Err(mismatch());
        }
        let mut node = 0;
        for (name, bits) in self.iter() {
            let &(_, value) = values.iter().find(|(given, _)| given.eq_ignore_ascii_case(name)).ok_or_else(mismatch)?;
            check_width(name, value, bits)?;
            node = (node << bits) + value;
        }
        Ok(node)
    }
}
