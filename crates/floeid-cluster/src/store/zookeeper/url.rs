//! Reads `zk://user:password@host:port,host:port/chroot`, which is no standard URL: it has several hosts.

use floeid::store::StoreError;
use percent_encoding::percent_decode_str;

use crate::connection::certificates::Certificates;
use crate::connection::scheme::{Address, unusable};

const DEFAULT_PORT: u16 = 2181;

/// No `Debug`: it holds the password.
#[derive(Clone)]
pub(super) struct Ensemble {
    /// Each as `host:port`.
    pub(super) hosts: Vec<String>,
    /// Empty, or a path with no slash at its end.
    pub(super) chroot: String,
    /// `user:password`.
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
        // The last `@`, so that no part of a password is ever taken for a host.
        let (login, rest) = rest.rsplit_once('@').map_or((None, rest), |(login, rest)| (Some(login), rest));
        if login.is_some_and(|login| login.split_once(':').is_none_or(|(user, _)| user.is_empty())) {
            return Err(malformed("before `@` there must be both a user and a password"));
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut parameters = Vec::from_iter(url::form_urlencoded::parse(query.as_bytes()).into_owned());
        let certificates = has_tls.then(|| Certificates::take(&mut parameters)).transpose()?;
        if rest.contains('#') || !parameters.is_empty() {
            return Err(malformed("it takes no parameters, except sslrootcert, sslcert and sslkey after zks://"));
        }
        let (hosts, chroot) = rest.split_once('/').unwrap_or((rest, ""));
        // In `a/shop,b/shop` the second host would be part of the chroot, and another order of hosts another store.
        if chroot.split(',').skip(1).any(|rest| rest.contains([':', '/'])) {
            return Err(malformed("the chroot goes after the last host only; a comma in a chroot is written %2C"));
        }
        let chroot = percent_decode_str(chroot).decode_utf8_lossy();
        let segments = chroot.split('/').filter(|segment| !segment.is_empty());
        let unfit = |c: char| c.is_control() || matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{fff0}'..);
        if segments.clone().any(|segment| matches!(segment, "." | "..") || segment.contains(unfit)) {
            return Err(malformed("ZooKeeper doesn't allow that chroot"));
        }
        Ok(Self {
            hosts: hosts
                .split(',')
                .map(host_and_port)
                .collect::<Option<_>>()
                .ok_or_else(|| malformed("a host or port is malformed"))?,
            chroot: segments.map(|segment| format!("/{segment}")).collect(),
            digest: login.map(|login| percent_decode_str(login).collect()),
            certificates,
        })
    }

    /// The URL without its login or chroot.
    pub(super) fn place(&self) -> String {
        format!("{}://{}", if self.certificates.is_some() { "zks" } else { "zk" }, self.hosts.join(","))
    }
}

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
