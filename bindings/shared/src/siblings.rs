//! Keeping the workers of one server off each other's fixed node.
//!
//! gunicorn, multiprocessing and Node's cluster run one program several times, and each copy would build a generator on
//! the node that the source names. So on Linux the first copy binds abstract Unix sockets whose names stand for the
//! node. The kernel lets only one socket have a name, so a second copy fails to bind, and is refused.
//!
//! Processes count as copies if they are close relatives and have the same command line, apart from its digits. This
//! catches a common mistake, and is no guarantee.

use floeid::Layout;

use crate::failure::Failure;

/// The bound sockets. Nothing is sent on them.
#[cfg(target_os = "linux")]
pub(crate) type SoleUse = [std::sync::Arc<std::os::unix::net::UnixDatagram>; 3];
#[cfg(not(target_os = "linux"))]
pub(crate) type SoleUse = ();

/// Until the result is dropped, the node is refused to copies of this program that are its close relatives.
#[cfg(target_os = "linux")]
pub(crate) fn keep_off(layout: &Layout, node: u64, command_line: &[u8]) -> Result<SoleUse, Failure> {
    use std::collections::HashMap;
    use std::hash::{DefaultHasher, Hash, Hasher};
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram};
    use std::sync::{Arc, Mutex, Weak};

    use crate::failure::Code;
    use crate::latest::PerProcess;

    /// Generators of one process share a fixed node safely, so they share its sockets too.
    static NAMES: PerProcess<Mutex<HashMap<u64, Weak<UnixDatagram>>>> = PerProcess::new();

    let mut names = NAMES.lock();
    let mut take = |process: u32| {
        let mut hasher = DefaultHasher::new();
        (layout, node, process).hash(&mut hasher);
        // Digits are left out, as each worker's command line may have the number of its own pipe or port.
        command_line.iter().filter(|byte| !byte.is_ascii_digit()).for_each(|&byte| hasher.write_u8(byte));
        let name = hasher.finish();
        if let Some(socket) = names.get(&name).and_then(Weak::upgrade) {
            return Ok(socket);
        }
        let address = SocketAddr::from_abstract_name(format!("floeid-{name:x}"))?;
        let socket = Arc::new(UnixDatagram::bind_addr(&address)?);
        names.insert(name, Arc::downgrade(&socket));
        Ok::<_, std::io::Error>(socket)
    };
    // Every copy takes three names, made from its own process ID, its parent's and its grandparent's. Any two relatives
    // that near then have a name in common. The grandparent counts because `multiprocessing` can start its workers
    // through a fork server.
    let parent = std::os::unix::process::parent_id();
    let grandparent = parent_of(parent).unwrap_or(parent);
    let mut take_all = || Ok([take(grandparent)?, take(parent)?, take(std::process::id())?]);
    take_all().map_err(|error: std::io::Error| match error.kind() {
        std::io::ErrorKind::AddrInUse => Failure::new(
            Code::FixedNodeShared,
            format_args!(
                "another copy of this program already has node {node}, and the two would issue the same IDs. Give the \
                 generator a store, and each copy claims a node of its own"
            ),
        ),
        _ => Failure::system(error),
    })
}

#[cfg(target_os = "linux")]
fn parent_of(process: u32) -> Option<u32> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn keep_off(_: &Layout, _: u64, _: &[u8]) -> Result<SoleUse, Failure> {
    Ok(())
}
