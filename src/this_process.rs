//! What `floeid-cluster` asks of the machine, so that it needn't be written twice. Programs have no use for it.

use crate::sys::{self, fork};

/// Makes sure that forks from now on are counted.
pub fn watch_forks() -> std::io::Result<()> {
    fork::watch()
}

/// Differs between a process and every descendant forked after [`watch_forks`]. It costs one load.
#[inline]
pub fn fork_generation() -> u64 {
    fork::generation()
}

/// The host's name, as lease records have it.
pub fn host_name() -> String {
    sys::host_and_ip().0
}
