//! serde support: a layout is written as its text, and a decoded ID as a map of its fields.

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Decoded, Layout};

/// The text that `Display` prints. It spells out every field, even for a preset, so it is complete in itself.
impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Reads what `FromStr` does: a preset's name, or fields.
impl<'de> Deserialize<'de> for Layout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// A map of `unix_ms`, `node`, each named part of the node, and `sequence`.
///
/// It can't be read back, as it leaves out the widths of the parts. Store the ID instead, and decode it again.
impl Serialize for Decoded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Binary formats need the length first.
        let mut map = serializer.serialize_map(Some(3 + self.parts().count()))?;
        map.serialize_entry("unix_ms", &self.unix_millis)?;
        map.serialize_entry("node", &self.node)?;
        for (name, value) in self.parts() {
            map.serialize_entry(name, &value)?;
        }
        map.serialize_entry("sequence", &self.sequence)?;
        map.end()
    }
}
