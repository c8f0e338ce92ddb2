//! A node's lease record, and its stored text.

use std::fmt;
use std::str::FromStr;

use super::{StoreError, envelope};

const KIND: &str = "floeid-lease";
const MAX_HOLDER_TEXT: usize = 255;

/// What a store keeps for one node of one service.
///
/// `Display` and `FromStr` give the versioned, checksummed line that every store but SQL keeps. In records
/// that the engine writes, every number is below 2^63 and so fits a `BIGINT`.
///
/// ```
/// use floeid::store::{Holder, Record};
///
/// let record = Record::new(7, 1, 42, 1_800_000_000_000, Some(Holder::new("web-1", "192.0.2.1", 4711)));
/// assert_eq!(record.to_string().parse::<Record>()?, record);
/// # Ok::<(), floeid::store::StoreError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    node: u64,
    version: u64,
    token: u64,
    reserved_until_millis: u64,
    holder: Option<Holder>,
}

/// The process that holds a node. It is there for operators; safety doesn't rest on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    host: String,
    ip: String,
    pid: u32,
}

impl Record {
    /// A record from its fields, for a store that keeps them apart.
    pub fn new(node: u64, version: u64, token: u64, reserved_until_millis: u64, holder: Option<Holder>) -> Self {
        Self { node, version, token, reserved_until_millis, holder }
    }

    /// The node that this record is about.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// Rises by one with every write.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// A random number that the latest claim drew. A holder knows its own record by it.
    pub fn token(&self) -> u64 {
        self.token
    }

    /// No ID of this node is in a tick that starts after this Unix millisecond. Once that has passed, the node is free.
    pub fn reserved_until_millis(&self) -> u64 {
        self.reserved_until_millis
    }

    /// Who claimed the node; `None` once it is released. A holder that crashed stays here until the next claim.
    pub fn holder(&self) -> Option<&Holder> {
        self.holder.as_ref()
    }
}

impl Holder {
    /// Each text is cut to 255 characters; a space, or anything but printable ASCII, becomes `?`.
    pub fn new(host: &str, ip: &str, pid: u32) -> Self {
        let plain = |text: &str| {
            text.chars().take(MAX_HOLDER_TEXT).map(|c| if c.is_ascii_graphic() { c } else { '?' }).collect()
        };
        Self { host: plain(host), ip: plain(ip), pid }
    }

    /// The host's name.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// One of the host's addresses; empty if it isn't known.
    pub fn ip(&self) -> &str {
        &self.ip
    }

    /// The process's id.
    pub fn pid(&self) -> u32 {
        self.pid
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { node, version, token, reserved_until_millis, holder } = self;
        let mut body = format!("node={node} version={version} token={token} reserved_until={reserved_until_millis}");
        if let Some(Holder { host, ip, pid }) = holder {
            body += &format!(" host={host} ip={ip} pid={pid}");
        }
        f.write_str(&envelope::wrap(KIND, &body))
    }
}

impl FromStr for Record {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        from_body(envelope::unwrap(KIND, text)?).ok_or_else(|| StoreError::damaged("a field is missing or malformed"))
    }
}

fn from_body(body: &str) -> Option<Record> {
    let mut fields = body.split(' ').peekable();
    let mut number = |name: &str| fields.next()?.strip_prefix(name)?.parse().ok();
    let mut record =
        Record::new(number("node=")?, number("version=")?, number("token=")?, number("reserved_until=")?, None);
    if fields.peek().is_some() {
        let mut text = |name: &str| fields.next()?.strip_prefix(name);
        record.holder = Some(Holder::new(text("host=")?, text("ip=")?, text("pid=")?.parse().ok()?));
    }
    fields.next().is_none().then_some(record)
}
