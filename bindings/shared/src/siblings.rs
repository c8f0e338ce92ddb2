//! Keeping the workers of one server off each other's fixed node.
//!
//! gunicorn, multiprocessing and Node's cluster run one program several times, and each copy would build a generator on
//! the node that the source names. On Linux the first copy therefore takes a name that the kernel gives out only once.

use floeid::Layout;

use crate::failure::Failure;

#[cfg(target_os = "linux")]
pub(crate) type SoleUse = [std::sync::Arc<std::os::unix::net::UnixDatagram>; 2];
#[cfg(not(target_os = "linux"))]
pub(crate) type SoleUse = ();

/// Until the result is dropped, the node is refused to a copy of this program that is its parent, sibling or child.
#[cfg(target_os = "linux")]
pub(crate) fn keep_off(layout: &Layout, node: u64) -> Result<SoleUse, Failure> {
    use std::collections::HashMap;
    use std::hash::{DefaultHasher, Hash, Hasher};
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram};
    use std::sync::{Arc, Mutex, Weak};

    use crate::failure::Code;
    use crate::latest::PerProcess;

    /// Generators of one process share a fixed node safely, so they share its name too.
    static NAMES: PerProcess<Mutex<HashMap<u64, Weak<UnixDatagram>>>> = PerProcess::new();

    let mut names = crate::handle::lock(&NAMES);
    let mut take = |process: u32| {
        let mut hasher = DefaultHasher::new();
        (layout, node, process).hash(&mut hasher);
        // Without its digits, as each worker may be given the number of its own pipe or port.
        let command_line = std::env::args_os().flat_map(|word| word.into_encoded_bytes());
        command_line.filter(|byte| !byte.is_ascii_digit()).for_each(|byte| hasher.write_u8(byte));
        let name = hasher.finish();
        if let Some(socket) = names.get(&name).and_then(Weak::upgrade) {
            return Ok(socket);
        }
        let socket = Arc::new(UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("floeid-{name:x}"))?)?);
        names.insert(name, Arc::downgrade(&socket));
        Ok::<_, std::io::Error>(socket)
    };
    // The name with the parent's number keeps off the parent and its other children. The other keeps off our own.
    let taken = take(std::os::unix::process::parent_id()).and_then(|first| Ok([first, take(std::process::id())?]));
    taken.map_err(|error| match error.kind() {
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

#[cfg(not(target_os = "linux"))]
pub(crate) fn keep_off(_: &Layout, _: u64) -> Result<SoleUse, Failure> {
    Ok(())
}
