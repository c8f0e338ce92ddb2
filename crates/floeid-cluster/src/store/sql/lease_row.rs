//! Converts between a row of `floeid_leases` and what it holds: a record, the layout or the note.

use floeid::store::{Holder, Record, StoreError, StoreErrorKind};

use crate::connection::random;
use crate::connection::sql::Cell;
use crate::store::damage;

/// The `format_version` of the rows that this release reads and writes.
pub(super) const FORMAT: i64 = 1;
/// The `node` of the row that holds a service's layout.
pub(super) const LAYOUT_NODE: i64 = -1;
/// The `node` of the row that holds a service's note. Release 1 reads no row below -1, so it never sees this row.
pub(super) const NOTE_NODE: i64 = -2;

pub(super) struct LeaseRow {
    pub(super) node: i64,
    pub(super) version: i64,
    pub(super) token: i64,
    pub(super) reserved_until_ms: i64,
    pub(super) host: Option<String>,
    pub(super) ip: Option<String>,
    pub(super) pid: Option<i64>,
    /// The text of the layout or of the note. `None` in a record's row.
    pub(super) layout: Option<String>,
}

impl LeaseRow {
    pub(super) fn of_layout(layout: &str) -> Self {
        // A checkup reads this random token, and so notices if the table was emptied and the layout pinned again.
        let token = (random() >> 1).cast_signed();
        Self { token, ..Self::of_text(LAYOUT_NODE, layout) }
    }

    pub(super) fn of_note(note: &str) -> Self {
        Self::of_text(NOTE_NODE, note)
    }

    fn of_text(node: i64, text: &str) -> Self {
        let layout = Some(text.to_owned());
        Self { node, version: 0, token: 0, reserved_until_ms: 0, host: None, ip: None, pid: None, layout }
    }

    pub(super) fn of_record(record: &Record) -> Result<Self, StoreError> {
        Ok(Self {
            node: bigint(record.node())?,
            version: bigint(record.version())?,
            token: bigint(record.token())?,
            reserved_until_ms: bigint(record.reserved_until_millis())?,
            host: record.holder().map(|holder| holder.host().to_owned()),
            ip: record.holder().map(|holder| holder.ip().to_owned()),
            pid: record.holder().map(|holder| holder.pid().into()),
            layout: None,
        })
    }

    /// Reads the cells of [`statements::select`](super::statements::select).
    pub(super) fn read(cells: &[Cell]) -> Result<Self, StoreError> {
        let [node, format, version, token, reserved_until_ms, host, ip, pid, layout] = cells else {
            return Err(StoreError::damaged("it lacks a column"));
        };
        let node = number(node).ok_or_else(|| StoreError::damaged("its node is no number"))?;
        let field =
            |name: &str, cell: &Cell| number(cell).ok_or_else(|| damaged(node, &format!("its {name} is no number")));
        check_format(node, format)?;
        Ok(Self {
            node,
            version: field("version", version)?,
            token: field("token", token)?,
            reserved_until_ms: field("reserved_until_ms", reserved_until_ms)?,
            host: host.clone(),
            ip: ip.clone(),
            pid: if pid.is_some() { Some(field("holder_pid", pid)?) } else { None },
            layout: layout.clone(),
        })
    }

    pub(super) fn into_layout(self) -> Result<String, StoreError> {
        self.layout.ok_or_else(|| damaged(self.node, "its layout is NULL"))
    }

    pub(super) fn to_record(&self) -> Result<Record, StoreError> {
        let damaged = |fault| damaged(self.node, fault);
        let unsigned = |number| u64::try_from(number).map_err(|_| damaged("a number is negative"));
        let holder = match (&self.host, &self.ip, self.pid.map(u32::try_from)) {
            (Some(host), Some(ip), Some(Ok(pid))) => Some(Holder::new(host, ip, pid)),
            (None, None, None) => None,
            _ => return Err(damaged("its holder is incomplete")),
        };
        let node = unsigned(self.node)?;
        let version = unsigned(self.version)?;
        let token = unsigned(self.token)?;
        Ok(Record::new(node, version, token, unsigned(self.reserved_until_ms)?, holder))
    }
}

pub(super) fn check_format(node: i64, format_version: &Cell) -> Result<(), StoreError> {
    match number(format_version) {
        Some(FORMAT) => Ok(()),
        Some(newer) if newer > FORMAT => {
            Err(StoreError::newer_format(newer.unsigned_abs(), FORMAT.unsigned_abs()).at(format_args!("node {node}")))
        }
        _ => Err(damaged(node, "its format_version is wrong")),
    }
}

/// The error for a damaged row, with the advice that fits what the row holds.
pub(super) fn damaged(node: i64, fault: &str) -> StoreError {
    let error = match node {
        LAYOUT_NODE => damage::layout(fault),
        NOTE_NODE => damage::note(fault),
        _ => StoreError::damaged(fault),
    };
    error.at(format_args!("node {node}"))
}

fn number(cell: &Cell) -> Option<i64> {
    cell.as_deref()?.parse().ok()
}

pub(super) fn bigint(number: u64) -> Result<i64, StoreError> {
    i64::try_from(number).map_err(|_| {
        StoreError::new(StoreErrorKind::InvalidInput, format!("{number} doesn't fit a BIGINT: keep it below 2^63"))
    })
}
