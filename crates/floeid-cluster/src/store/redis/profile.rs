//! Learns from the command `INFO` whether a server is fit to keep leases, and what its incarnation is.
//!
//! `CONFIG GET` isn't used, because hosted services block it.

use floeid::store::{StoreError, StoreErrorKind};
use redis::InfoDict;

use crate::connection::scheme::ONE_REDIS_PRIMARY;

/// What a server that is fit to keep leases said about itself when the connection was opened.
pub(super) struct Profile {
    pub(super) incarnation: String,
    /// Whether the server became the primary after being a replica.
    pub(super) is_promoted: bool,
    /// Whether `appendonly` is on. The server then logs each write to disk, and keeps nearly all through a restart.
    pub(super) is_append_only: bool,
}

impl Profile {
    /// Reads the answer to `INFO` with no argument. It fails for a Sentinel, a member of a Cluster, a replica, and a
    /// server that may evict floeid's keys.
    pub(super) fn of(info: &InfoDict) -> Result<Self, StoreError> {
        let field = |name| info.get::<String>(name).unwrap_or_default();
        // Redis has the first of these fields, and Valkey the second.
        let mode = field("redis_mode") + &field("server_mode");
        if mode == "sentinel" || field("cluster_enabled") == "1" {
            return Err(unfit(format!("this server runs in {mode} mode. {ONE_REDIS_PRIMARY}")));
        }
        let policy = field("maxmemory_policy");
        if policy.starts_with("allkeys") {
            return Err(unfit(format!(
                "its maxmemory-policy is {policy}, which can evict leases that are in use. Set it to noeviction or to a \
                 volatile-* policy, or use another server"
            )));
        }
        // A promoted replica keeps its earlier replication ID in `master_replid2`. But so does a primary that restarts
        // from its snapshot. Only the replica has also received bytes by replication.
        let has_earlier_history = field("master_replid2").contains(|digit| digit != '0');
        let was_replica = info.get::<u64>("total_net_repl_input_bytes") > Some(0);
        Ok(Self {
            incarnation: incarnation(info)?,
            is_promoted: has_earlier_history && was_replica,
            is_append_only: field("aof_enabled") == "1",
        })
    }
}

/// The run ID, which changes with each start, and the replication ID, which changes with each promotion. It fails if
/// the server is a replica.
pub(super) fn incarnation(info: &InfoDict) -> Result<String, StoreError> {
    let fields = ["role", "run_id", "master_replid"].map(|name| info.get::<String>(name));
    let [Some(role), Some(run_id), Some(replication_id)] = fields else {
        let fault = "its INFO lacks role, run_id or master_replid, so a failover would go unnoticed";
        return Err(unfit(format!("{fault}. Connect to Redis or Valkey itself")));
    };
    if role != "master" {
        let message = "this server is a replica. Give the URL an address that always leads to the primary";
        return Err(StoreError::new(StoreErrorKind::Unavailable, message));
    }
    Ok(format!("{run_id} {replication_id}"))
}

fn unfit(message: String) -> StoreError {
    StoreError::new(StoreErrorKind::InvalidInput, message)
}
