//! A decoded ID as JSON, the same on the command line and over HTTP.

use floeid::{Decoded, Id, Layout};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::utc::Utc;

/// Serialises as `id` (a string), `unix_ms`, `time`, `node`, each named part of the node, and `sequence`.
pub struct DecodedId {
    pub id: Id,
    pub fields: Decoded,
}

impl DecodedId {
    pub fn new(layout: &Layout, id: Id) -> Self {
        Self { id, fields: layout.decode(id) }
    }
}

impl Serialize for DecodedId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.id)?;
        map.serialize_entry("unix_ms", &self.fields.unix_millis())?;
        map.serialize_entry("time", &Utc(self.fields.unix_millis()))?;
        map.serialize_entry("node", &self.fields.node())?;
        for (name, value) in self.fields.parts() {
            map.serialize_entry(name, &value)?;
        }
        map.serialize_entry("sequence", &self.fields.sequence())?;
        map.end()
    }
}
