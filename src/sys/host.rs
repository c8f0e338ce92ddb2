//! This host's name and address, for operators to read in a lease record. Finding them sends nothing on the network.

#[cfg(unix)]
pub(crate) fn name() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the call writes at most the length given, which leaves the last byte 0.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

/// The first address that other hosts might know this one by, IPv4 before IPv6; failing that, a local one.
#[cfg(unix)]
pub(crate) fn ip() -> Option<std::net::IpAddr> {
    use std::net::IpAddr;

    let mut addresses = Vec::new();
    let mut list = std::ptr::null_mut();
    // SAFETY: on success `list` heads a linked list that is valid until it is freed, and each address that isn't null
    // has the type that its family names.
    unsafe {
        if libc::getifaddrs(&mut list) != 0 {
            return None;
        }
        for entry in std::iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref()) {
            let address = entry.ifa_addr;
            // No reference to the whole address: on BSD it can be shorter than a `sockaddr`.
            addresses.extend(match (!address.is_null()).then(|| i32::from((*address).sa_family)) {
                Some(libc::AF_INET) => Some(IpAddr::from(
                    address.cast::<libc::sockaddr_in>().read_unaligned().sin_addr.s_addr.to_ne_bytes(),
                )),
                Some(libc::AF_INET6) => {
                    Some(IpAddr::from(address.cast::<libc::sockaddr_in6>().read_unaligned().sin6_addr.s6_addr))
                }
                _ => None,
            });
        }
        libc::freeifaddrs(list);
    }
    addresses.into_iter().min_by_key(|address| match address {
        IpAddr::V4(v4) => (v4.is_loopback() || v4.is_link_local(), false),
        IpAddr::V6(v6) => (v6.is_loopback() || v6.is_unicast_link_local(), true),
    })
}

#[cfg(not(unix))]
pub(crate) fn name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

#[cfg(not(unix))]
pub(crate) fn ip() -> Option<std::net::IpAddr> {
    None
}
