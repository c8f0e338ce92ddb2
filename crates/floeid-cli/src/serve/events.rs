//! Logs what happens to the generator, which has no log of its own.

use std::mem::discriminant;
use std::time::Duration;

use floeid::Generator;
use floeid::store::StoreError;
use tracing::{error, info, warn};

const INTERVAL: Duration = Duration::from_millis(250);

/// One line for each change, so that a fault under load doesn't flood the log.
pub async fn log_changes(ids: Generator) {
    let (mut node, mut fault_kind, mut store_error_kind) = (ids.status().node(), None, None);
    loop {
        tokio::time::sleep(INTERVAL).await;
        let status = ids.status();
        if changed(&mut store_error_kind, status.last_store_error().map(StoreError::kind)) {
            match status.last_store_error() {
                Some(error) => warn!(%error, "can't renew the lease"),
                None => info!("the store answers again"),
            }
        }
        if changed(&mut node, status.node()) && node.is_some() {
            info!(node, "claimed a node");
        }
        if changed(&mut fault_kind, status.fault().as_ref().map(discriminant)) {
            match status.fault() {
                Some(error) => error!(%error, "no Snowflake ID can be issued"),
                None => info!("Snowflake IDs are issued again"),
            }
        }
    }
}

fn changed<T: PartialEq + Copy>(known: &mut T, now: T) -> bool {
    std::mem::replace(known, now) != now
}
