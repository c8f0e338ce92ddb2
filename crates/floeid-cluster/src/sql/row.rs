//! A row of `floeid_leases`, to and from a record.

use floeid::store::{Holder, Record, StoreError, StoreErrorKind};
use sqlx::{ColumnIndex, Decode, Type};

pub(super) const FORMAT: i64 = 1;
/// The `node` of the row that holds a service's layout.
pub(super) const LAYOUT_NODE: i64 = -1;
/// The `node` of the row that holds a service's note. Release 1 reads no node below -1.
pub(super) const NOTE_NODE: i64 = -2;

pub(super) struct Row {
    pub(super) node: i64,
    pub(super) version: i64,
    pub(super) token: i64,
    pub(super) reserved_until_ms: i64,
    pub(super) host: Option<String>,
    pub(super) ip: Option<String>,
    pub(super) pid: Option<i64>,
    pub(super) layout: Option<String>,
}

impl Row {
    pub(super) fn of_layout(layout: &str) -> Self {
        // The token tells this row from one that stood here before the table was emptied.
        Self { token: fastrand::i64(1..), ..Self::of_text(LAYOUT_NODE, layout) }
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

    pub(super) fn decode<'r, R>(row: &'r R) -> Result<Self, StoreError>
    where
        R: sqlx::Row,
        &'static str: ColumnIndex<R>,
        i64: Decode<'r, R::Database> + Type<R::Database>,
        String: Decode<'r, R::Database> + Type<R::Database>,
    {
        // SQLite's driver would read a NULL as 0.
        let number = |column| match row.try_get::<Option<i64>, _>(column).map_err(StoreError::damaged)? {
            Some(number) => Ok(number),
            None => Err(StoreError::damaged(format_args!("its {column} is NULL"))),
        };
        let node = number("node")?;
        let rest = || match number("format_version")? {
            FORMAT => Ok(Self {
                node,
                version: number("version")?,
                token: number("token")?,
                reserved_until_ms: number("reserved_until_ms")?,
                host: row.try_get("holder_host").map_err(StoreError::damaged)?,
                ip: row.try_get("holder_ip").map_err(StoreError::damaged)?,
                pid: row.try_get("holder_pid").map_err(StoreError::damaged)?,
                layout: row.try_get("layout").map_err(StoreError::damaged)?,
            }),
            newer @ FORMAT.. => Err(StoreError::newer_format(newer.unsigned_abs(), FORMAT.unsigned_abs())),
            other => Err(StoreError::damaged(format_args!("its format_version is {other}"))),
        };
        rest().map_err(|error| error.at(format_args!("node {node}")))
    }

    pub(super) fn into_layout(self) -> Result<String, StoreError> {
        self.layout.ok_or_else(|| StoreError::damaged("its layout is NULL").at(format_args!("node {}", self.node)))
    }

    pub(super) fn to_record(&self) -> Result<Record, StoreError> {
        let damaged = |fault| StoreError::damaged(fault).at(format_args!("node {}", self.node));
        let unsigned = |number| u64::try_from(number).map_err(|_| damaged("a number is negative"));
        let holder = match (&self.host, &self.ip, self.pid.map(u32::try_from)) {
            (Some(host), Some(ip), Some(Ok(pid))) => Some(Holder::new(host, ip, pid)),
            (None, None, None) => None,
            _ => return Err(damaged("its holder is incomplete")),
        };
        let (node, version, token) = (unsigned(self.node)?, unsigned(self.version)?, unsigned(self.token)?);
        Ok(Record::new(node, version, token, unsigned(self.reserved_until_ms)?, holder))
    }
}

pub(super) fn bigint(number: u64) -> Result<i64, StoreError> {
    i64::try_from(number).map_err(|_| {
        StoreError::new(StoreErrorKind::InvalidInput, format!("{number} doesn't fit a BIGINT: keep it below 2^63"))
    })
}
