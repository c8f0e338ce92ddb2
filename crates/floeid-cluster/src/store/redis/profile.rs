//! What `INFO` tells about a server. Hosted services block `CONFIG`, but not that.

use floeid::store::{StoreError, StoreErrorKind};
use redis::InfoDict;

use crate::connection::scheme::ONE_REDIS_PRIMARY;

/// A server that is fit to keep leases.
pub(super) struct Profile {
    pub(super) incarnation: String,
    pub(super) is_promoted: bool,
    /// Whether it logs each write to disk, and so keeps nearly all of them through a restart.
    pub(super) has_log: bool,
}

impl Profile {
    /// From the answer to a plain `INFO`. A server that isn't fit is an error.
    pub(super) fn of(info: &InfoDict) -> Result<Self, StoreError> {
        let field = |name| info.get::<String>(name).unwrap_or_default();
        // Valkey has renamed this field.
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
        // A primary that restarts from its snapshot also has an earlier history, but has received nothing by replication.
        let has_earlier_history = field("master_replid2").contains(|digit| digit != '0');
        let was_replica = info.get::<u64>("total_net_repl_input_bytes") > Some(0);
        Ok(Self {
            incarnation: incarnation(info)?,
            is_promoted: has_earlier_history && was_replica,
            has_log: field("aof_enabled") == "1",
        })
    }
}

/// The run ID changes with each start, and the replication ID with each promotion. A replica is an error.
pub(super) fn incarnation(info: &InfoDict) -> Result<String, StoreError> {
    let [Some(role), Some(run), Some(history)] =
        ["role", "run_id", "master_replid"].map(|name| info.get::<String>(name))
    else {
        let fault = "its INFO lacks role, run_id or master_replid, so a failover would go unnoticed";
        return Err(unfit(format!("{fault}. Connect to Redis or Valkey itself")));
    };
    if role != "master" {
        let message = "this server is a replica. Give the URL an address that always leads to the primary";
        return Err(StoreError::new(StoreErrorKind::Unavailable, message));
    }
    Ok(format!("{run} {history}"))
}

fn unfit(message: String) -> StoreError {
    StoreError::new(StoreErrorKind::InvalidInput, message)
}
