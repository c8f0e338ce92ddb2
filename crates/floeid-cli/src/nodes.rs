//! `floeid nodes`: lists a service's nodes and their holders, and reserves and unreserves nodes.

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use floeid::store::Service;

use crate::args::{StoreArgs, values};
use crate::fleet::{Fleet, Member};
use crate::{failure, text_table};

const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

const EXAMPLES: &str = "\
Examples:
  floeid nodes
  floeid nodes --json --store zk://zk1:2181 --service orders
  floeid nodes reserve 0-511 --for 'the Java fleet' --store zk://zk1:2181 --service orders";

/// List who holds which node of a service, or reserve nodes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Prints the list as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Keep every generator of the service off these nodes, so that a system without leases can use them
    Reserve {
        /// The nodes, both ends included
        #[arg(value_name = "A-B", value_parser = values::node_range)]
        nodes: RangeInclusive<u64>,
        /// What will use the nodes. `floeid nodes` shows this text
        #[arg(long = "for", value_name = "TEXT")]
        purpose: String,
    },
    /// Let generators lease reserved nodes again, once their IDs are in the past. Stop whatever used them first
    Unreserve {
        /// The nodes, both ends included
        #[arg(value_name = "A-B", value_parser = values::node_range)]
        nodes: RangeInclusive<u64>,
        /// The time of the highest ID issued on these nodes. Give it if their user borrowed time, so that this time is
        /// still ahead [default: 10 s from now]
        #[arg(long, value_name = "TIME", value_parser = values::time_since_1970)]
        used_until: Option<u64>,
    },
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut store = args.store.open()?;
    let service = args.store.service();
    match &args.action {
        None => list(&mut store, &service, args.json),
        Some(_) if args.json => Err(failure::usage("--json is for the list: leave it out to reserve or unreserve")),
        Some(Action::Reserve { nodes, purpose }) => {
            floeid::reserve_nodes(&mut store, &service, nodes.clone(), purpose).map_err(failure::from_store)?;
            failure::tell(format_args!("reserved nodes {} to {} of service {service}", nodes.start(), nodes.end()));
            if args.store.is_default() {
                failure::tell("note: that is in this user's own folder; for a fleet's store, give --store");
            }
            Ok(())
        }
        Some(Action::Unreserve { nodes, used_until }) => {
            let written = floeid::unreserve_nodes(&mut store, &service, nodes.clone(), *used_until)
                .map_err(failure::from_store)?;
            failure::tell(match written.len() {
                0 => format!("note: service {service} has no reserved node in {} to {}", nodes.start(), nodes.end()),
                count => format!("nodes of service {service} given back: {count}"),
            });
            Ok(())
        }
    }
}

fn list(store: &mut impl floeid::Store, service: &Service, json: bool) -> anyhow::Result<()> {
    let fleet = Fleet::read(store, service, Instant::now() + LISTING_TIMEOUT)?;
    if fleet.nodes.is_empty() {
        failure::tell(format_args!("note: service {service} has never leased a node from this store"));
    }
    if json {
        writeln!(io::stdout(), "{}", serde_json::to_string(&fleet)?).map_err(failure::output)
    } else if fleet.nodes.is_empty() {
        Ok(())
    } else {
        if let Some(layout) = &fleet.layout {
            // This goes to stderr, because scripts expect stdout to be a header and then one node a line.
            failure::tell(format_args!("note: service {service} has the layout {layout}"));
        }
        text_table::print(["NODE", "STATE", "RESERVED UNTIL", "HOST", "IP", "PID"], fleet.nodes.iter().map(row))
    }
}

fn row(member: &Member) -> [String; 6] {
    let mut cells = member.cells();
    if let (Some(remark), [.., last]) = (member.remark(), &mut cells) {
        // The remark goes last, so that its spaces shift no column for a script that splits the line.
        *last += &format!("  {remark}");
    }
    cells
}
