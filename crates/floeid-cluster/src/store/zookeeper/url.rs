//! Reads `zk://user:password@host:port,host:port/chroot`. A standard URL parser can't, because of the several hosts.

use floeid::store::StoreError;
use percent_encoding::percent_decode_str;

use crate::connection::certificates::Certificates;
use crate::connection::scheme::{Address, unusable};

const DEFAULT_PORT: u16 = 2181;

/// Where the servers are and how to log in. It doesn't derive `Debug`, which would print the password.
#[derive(Clone)]
pub(super) struct Ensemble {
    /// Each as `host:port`.
    pub(super) hosts: Vec<String>,
    /// Empty, or a path with no slash at its end.
    pub(super) chroot: String,
    /// The login for ZooKeeper's digest authentication, as `user:password`.
    pub(super) digest: Option<Vec<u8>>,
    /// `None` without TLS.
    pub(super) certificates: Option<Certificates>,
}

impl Ensemble {
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
        let (rest, has_tls) = match Address::of(url) {
            Address::ZooKeeper { rest, has_tls } => (rest.strip_prefix("//"), has_tls),
            _ => (None, false),
        };
        let rest = rest.ok_or_else(|| malformed("it doesn't start with zk://"))?;
        // The login ends at the last `@`, so that no part of a password is ever taken for a host.
        let (login, rest) = match rest.rsplit_once('@') {
            Some((login, rest)) => (Some(login), rest),
            None => (None, rest),
        };
        let is_complete = |login: &str| login.split_once(':').is_some_and(|(user, _)| !user.is_empty());
        if login.is_some_and(|login| !is_complete(login)) {
            return Err(malformed("before `@` there must be both a user and a password"));
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut parameters = Vec::from_iter(url::form_urlencoded::parse(query.as_bytes()).into_owned());
        let certificates = if has_tls { Some(Certificates::take(&mut parameters)?) } else { None };
        if rest.contains('#') || !parameters.is_empty() {
            return Err(malformed("it takes no parameters, except sslrootcert, sslcert and sslkey after zks://"));
        }
        let (hosts, chroot) = rest.split_once('/').unwrap_or((rest, ""));
        let chroot = read_chroot(chroot)?;
        let hosts: Option<Vec<_>> = hosts.split(',').map(host_and_port).collect();
        let hosts = hosts.ok_or_else(|| malformed("a host or port is malformed"))?;
        let digest = login.map(|login| percent_decode_str(login).collect());
        Ok(Self { hosts, chroot, digest, certificates })
    }

    /// The URL without its login or chroot, which is safe to show in errors.
    pub(super) fn place(&self) -> String {
        format!("{}://{}", if self.certificates.is_some() { "zks" } else { "zk" }, self.hosts.join(","))
    }
}

/// `text` is what follows the first `/` after the hosts.
fn read_chroot(text: &str) -> Result<String, StoreError> {
    // In `a/shop,b/shop` the second host would become part of the chroot. A process that listed the hosts in another
    // order would then have another chroot, and so another store.
    if text.split(',').skip(1).any(|after_comma| after_comma.contains([':', '/'])) {
        return Err(malformed("the chroot goes after the last host only; a comma in a chroot is written %2C"));
    }
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fff0}'..);
    let text = percent_decode_str(text).decode_utf8_lossy();
    let mut chroot = String::new();
    for name in text.split('/').filter(|name| !name.is_empty()) {
        if matches!(name, "." | "..") || name.contains(is_forbidden) {
            return Err(malformed("ZooKeeper doesn't allow that chroot"));
        }
        chroot.push('/');
        chroot.push_str(name);
    }
    Ok(chroot)
}

/// One host as `host:port`, with the default port if it has none.
fn host_and_port(text: &str) -> Option<String> {
    let url = url::Url::parse(&format!("zk://{}", text.trim())).ok()?;
    let port = url.port().unwrap_or(DEFAULT_PORT);
    url.host_str().filter(|host| !host.is_empty() && port != 0).map(|host| format!("{host}:{port}"))
}

fn malformed(fault: &str) -> StoreError {
    unusable(format_args!(
        "{fault}. The form is zk://user:password@host:2181,host:2181/chroot; only a host is required"
    ))
}

#[cfg(test)]
mod tests {
    use super::Ensemble;

    #[test]
    fn reads_every_part() {
        let ensemble = Ensemble::parse(" ZK://app:p%40ss/w@rd@a, b:7,[::1]:8//shop/ids/\r\n").unwrap();
        assert_eq!(ensemble.hosts, ["a:2181", "b:7", "[::1]:8"]);
        assert_eq!(ensemble.chroot, "/shop/ids");
        assert_eq!(ensemble.digest.unwrap(), b"app:p@ss/w@rd");
    }
}
