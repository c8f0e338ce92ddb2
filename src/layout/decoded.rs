//! The fields of one ID.

use std::fmt;
use std::time::{Duration, SystemTime};

use super::parts::{Parts, WHOLE};

/// An ID taken apart by [`Layout::decode`](crate::Layout::decode).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Decoded {
    pub(super) unix_millis: u64,
    pub(super) node: u64,
    pub(super) sequence: u64,
    pub(super) parts: Parts,
}

impl Decoded {
    /// The start of the ID's tick, in Unix milliseconds.
    pub fn unix_millis(&self) -> u64 {
        self.unix_millis
    }

    /// The start of the ID's tick as a `SystemTime`, which the crates chrono, jiff and time can all convert.
    ///
    /// It is `None` if `SystemTime` can't hold that time. That never happens on Unix, and on Windows only after the
    /// year 30828.
    ///
    /// ```
    /// use std::time::{Duration, UNIX_EPOCH};
    ///
    /// let tweet = floeid::Layout::TWITTER.decode(856_165_981_072_306_191);
    /// assert_eq!(tweet.system_time(), Some(UNIX_EPOCH + Duration::from_millis(1_492_960_851_339)));
    /// ```
    pub fn system_time(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(self.unix_millis))
    }

    /// The node, all its parts together.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// The counter that tells this ID from the others of the same node and tick.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// The node's named parts, such as `datacenter` and `worker`, from high bits to low.
    pub fn parts(&self) -> impl Iterator<Item = (&str, u64)> {
        self.parts.split(self.node).filter(|(name, _)| *name != WHOLE)
    }

    /// One named part of the node, if the layout has it.
    pub fn part(&self, name: &str) -> Option<u64> {
        self.parts().find(|(part, _)| part.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }
}

impl fmt::Debug for Decoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Decoded");
        fields.field("unix_millis", &self.unix_millis).field("node", &self.node);
        for (name, value) in self.parts() {
            fields.field(name, &value);
        }
        fields.field("sequence", &self.sequence).finish()
    }
}
