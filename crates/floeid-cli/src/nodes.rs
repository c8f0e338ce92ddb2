//! `floeid nodes`.

use std::time::{Duration, Instant};

use floeid::store::{Holder, Record};

use crate::args::StoreArgs;
use crate::utc::Utc;
use crate::{failure, table};

const PATIENCE: Duration = Duration::from_secs(5);

const EXAMPLES: &str = "\
Examples:
  floeid nodes
  floeid nodes --store zk://zk1:2181 --service orders";

/// List who holds which node of a service
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    store: StoreArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (mut store, service) = (args.store.open()?, args.store.service());
    let mut records = store.list(&service, Instant::now() + PATIENCE)?;
    if records.is_empty() {
        failure::tell(format_args!("note: service {service} has never leased a node from this store"));
        return Ok(());
    }
    records.sort_by_key(Record::node);
    let now = store.clock_millis(&service, Instant::now() + PATIENCE)?.unwrap_or(Utc::now().0);
    table::print(
        ["NODE", "STATE", "RESERVED UNTIL", "HOST", "IP", "PID"],
        records.iter().map(|record| row(record, now)),
    )
}

fn row(record: &Record, now: u64) -> [String; 6] {
    let state = match (record.holder(), record.reserved_until_millis() >= now) {
        (Some(_), true) => "held",
        (Some(_), false) => "expired",
        (None, true) => "released",
        (None, false) => "free",
    };
    let holder = |field: fn(&Holder) -> String| {
        record.holder().map(field).filter(|text| !text.is_empty()).unwrap_or_else(|| "-".to_owned())
    };
    [
        record.node().to_string(),
        state.to_owned(),
        Utc(record.reserved_until_millis()).to_string(),
        holder(|holder| holder.host().to_owned()),
        holder(|holder| holder.ip().to_owned()),
        holder(|holder| holder.pid().to_string()),
    ]
}
