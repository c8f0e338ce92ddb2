//! Reads a record from the line that ZooKeeper, Redis and Kubernetes keep.

use floeid::store::{Record, StoreError};

/// `text` was stored under the name of `node`, so a record of any other node counts as damaged.
pub(super) fn parse(node: u64, text: &[u8]) -> Result<Record, StoreError> {
    let text = str::from_utf8(text).map_err(|_| StoreError::damaged("it isn't text"))?;
    let record: Record = text.parse()?;
    match record.node() {
        found if found == node => Ok(record),
        found => Err(StoreError::damaged(format_args!("it is about node {found}"))),
    }
}
