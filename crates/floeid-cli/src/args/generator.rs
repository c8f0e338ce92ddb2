//! The flags that describe a generator.

use std::ops::RangeInclusive;
use std::time::Duration;

use floeid::{BuildError, BuildErrorKind, Clock, Generator, GeneratorBuilder, Id, Layout, Wait};

use super::store::store_failure;
use super::{LayoutArgs, StoreArgs, values};
use crate::failure;

const LEASE_FLAGS: [&str; 4] = ["store", "service", "nodes", "lease"];
/// Without a store or a one-use worker, borrowed time would be issued again after a restart.
const NOT_WITH_A_FIXED_NODE: [&str; 6] = ["store", "service", "nodes", "lease", "borrow", "worker_table"];

// No Debug: a URL may hold a password.
#[derive(clap::Args)]
#[command(next_help_heading = "Generator")]
pub struct GeneratorArgs {
    /// A fixed node, in place of a lease. No other process may have it
    #[arg(long, env = "FLOEID_NODE", hide_env_values = true, value_name = "N", allow_negative_numbers = true)]
    #[arg(conflicts_with_all = NOT_WITH_A_FIXED_NODE, conflicts_with_all = ["datacenter", "worker"])]
    node: Option<u64>,
    /// The datacenter part of a fixed node
    #[arg(long, env = "FLOEID_DATACENTER", hide_env_values = true, value_name = "D", allow_negative_numbers = true)]
    #[arg(conflicts_with_all = NOT_WITH_A_FIXED_NODE)]
    datacenter: Option<u64>,
    /// The worker part of a fixed node
    #[arg(long, env = "FLOEID_WORKER", hide_env_values = true, value_name = "W", allow_negative_numbers = true)]
    #[arg(conflicts_with_all = NOT_WITH_A_FIXED_NODE)]
    worker: Option<u64>,
    /// Takes a one-use node from UidGenerator's WORKER_NODE table in this database. Needs the fleet's --layout
    #[arg(long, env = "FLOEID_WORKER_TABLE", hide_env_values = true, value_name = "URL")]
    #[arg(conflicts_with_all = LEASE_FLAGS, requires = "layout")]
    worker_table: Option<String>,
    #[command(flatten)]
    store: StoreArgs,
    /// Leases only nodes in this range, both ends included [default: all]
    #[arg(long, env = "FLOEID_NODES", hide_env_values = true, value_name = "A-B", value_parser = values::node_range)]
    nodes: Option<RangeInclusive<u64>>,
    /// How long a lease lasts without renewal, 100ms to 24h [default: 10s]
    #[arg(long, env = "FLOEID_LEASE", hide_env_values = true, value_name = "DUR", value_parser = values::duration)]
    lease: Option<Duration>,
    #[command(flatten)]
    layout: LayoutArgs,
    /// How far the clock may step back before that is an error [default: 10ms]
    #[arg(long, env = "FLOEID_TOLERANCE", hide_env_values = true, value_name = "DUR", value_parser = values::duration)]
    tolerance: Option<Duration>,
    /// How far timestamps may run ahead of the clock in a burst [default: 0]
    #[arg(long, env = "FLOEID_BORROW", hide_env_values = true, value_name = "DUR", value_parser = values::duration)]
    borrow: Option<Duration>,
    /// Issues only IDs above this one (in decimal), such as a table's MAX(id). With a store, so does every later
    /// generator on these nodes
    #[arg(long, env = "FLOEID_AFTER", hide_env_values = true, value_name = "ID", value_parser = decimal_id)]
    after: Option<Id>,
    /// Varies each tick's first sequence number, so that `id % N` is even at low traffic
    #[arg(long, env = "FLOEID_SPREAD", hide_env_values = true, value_parser = clap::builder::BoolishValueParser::new())]
    spread: bool,
}

impl GeneratorArgs {
    /// Blocks while it claims a node.
    pub fn build(&self, clock: Clock, wait: Wait) -> anyhow::Result<Generator> {
        let layout = self.layout.resolve()?;
        let mut builder = Generator::builder().layout(layout).clock(clock).wait(wait).spread_sequence(self.spread);
        if let Some(tolerance) = self.tolerance {
            builder = builder.tolerance(tolerance);
        }
        if let Some(borrow) = self.borrow {
            builder = builder.borrow(borrow);
        }
        if let Some(after) = self.after {
            builder = builder.after(after);
        }
        self.with_node(builder, &layout)?.build().map_err(build_failure)
    }

    /// Whether nodes come from the user's own folder, which makes IDs unique on this host only.
    pub fn uses_default_store(&self) -> bool {
        self.node.is_none() && self.node_parts().is_empty() && self.worker_table.is_none() && self.store.is_default()
    }

    pub fn spreads(&self) -> bool {
        self.spread
    }

    fn with_node(&self, mut builder: GeneratorBuilder, layout: &Layout) -> anyhow::Result<GeneratorBuilder> {
        let parts = self.node_parts();
        if let Some(node) = self.node {
            return Ok(builder.node(node));
        }
        if !parts.is_empty() {
            let refuse = |error| failure::usage(format_args!("{error}; give each of its parts, or all as one --node"));
            return Ok(builder.node(layout.node_from_parts(&parts).map_err(refuse)?));
        }
        if let Some(url) = self.worker_table.clone() {
            return Ok(builder.one_use_node_from(move || floeid_cluster::claim_uid_generator_worker(&url)));
        }
        if let Some(nodes) = &self.nodes {
            builder = builder.nodes(nodes.clone());
        }
        if let Some(lease) = self.lease {
            builder = builder.lease(lease);
        }
        Ok(builder.store(self.store.open()?).service(self.store.service().as_str()))
    }

    fn node_parts(&self) -> Vec<(&str, u64)> {
        let parts = [("datacenter", self.datacenter), ("worker", self.worker)];
        parts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

fn decimal_id(text: &str) -> Result<Id, floeid::ParseIdError> {
    text.trim().parse()
}

fn build_failure(error: BuildError) -> anyhow::Error {
    match error.kind() {
        BuildErrorKind::InvalidSetting => failure::usage(error),
        _ => error.store_error().cloned().map_or_else(|| error.into(), store_failure),
    }
}
