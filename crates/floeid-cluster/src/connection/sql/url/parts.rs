//! Takes a server's URL apart. It is no standard URL: it can have several hosts, or a user and no host.

use floeid::store::StoreError;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use super::parameters::plain;
use crate::connection::scheme::unusable;

const ESCAPE: &str = "in a user name or password, write / ? # and @ as %2F %3F %23 and %40";

/// No `Debug`: it holds the password. What is `None` or empty is left to the driver's defaults.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    /// Names, addresses (IPv6 in brackets) or the paths of sockets.
    pub(super) hosts: Vec<String>,
    /// One for each host, or one for all.
    pub(super) ports: Vec<Option<u16>>,
    pub(super) database: Option<String>,
    pub(super) parameters: Vec<(String, String)>,
}

impl Parts {
    /// `rest` is what follows `scheme:`.
    pub(super) fn of(scheme: &str, rest: &str) -> Result<Self, StoreError> {
        let malformed = |fault: &dyn std::fmt::Display| {
            unusable(format_args!("{fault}. The form is {scheme}://user:password@host:port/database; {ESCAPE}"))
        };
        let decode = |text: &str| match percent_decode_str(text).decode_utf8() {
            Ok(text) => Ok(text.into_owned()),
            Err(fault) => Err(malformed(&fault)),
        };
        let rest = rest.strip_prefix("//").ok_or_else(|| malformed(&"`//` is missing"))?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        // An unescaped `/`, `?` or `#` in a password moves its start into the host and its end behind it.
        let may_hold_at = |pair: &str| {
            let key = pair.split_once('=').map(|(key, _)| plain(key)).unwrap_or_default();
            ["user", "password", "ssl", "options", "applicationname"].iter().any(|start| key.starts_with(start))
        };
        let stray_in_query = query.split('&').any(|pair| pair.contains('@') && !may_hold_at(pair));
        if path.contains('@') || rest.contains('#') || query.contains('#') || stray_in_query {
            return Err(malformed(&"there is a `@` or `#` after the host"));
        }

        let mut parts = Self::default();
        let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let given = |text: String| Some(text).filter(|text| !text.is_empty());
        (parts.user, parts.password) = (given(decode(user)?), given(decode(password)?));
        parts.database = given(decode(path.trim_start_matches('/'))?);
        for host in hosts.split(',') {
            // The URL parser wants a host before a port.
            let (filler, is_empty) = if host.starts_with(':') { ("x", true) } else { ("", host.is_empty()) };
            let url = Url::parse(&format!("{scheme}://{filler}{host}")).map_err(|fault| malformed(&fault))?;
            parts.hosts.push(if is_empty { String::new() } else { decode(url.host_str().unwrap_or_default())? });
            parts.ports.push(url.port());
        }
        parts.parameters = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        Ok(parts)
    }

    /// Removes the parameters with any of these [`plain`] names, and gives the last one's value.
    pub(super) fn take(&mut self, names: &[&str]) -> Option<String> {
        let taken = self.parameters.extract_if(.., |(key, _)| names.contains(&plain(key).as_str()));
        taken.last().map(|(_, value)| value)
    }

    /// Lets the parameters that name a user, password, host, port or database replace what stands before the `?`.
    pub(super) fn take_place_and_login(&mut self) -> Result<(), StoreError> {
        self.user = self.take(&["user", "username"]).or(self.user.take());
        self.password = self.take(&["password", "passwd", "pwd"]).or(self.password.take());
        self.database = self.take(&["dbname", "database", "db"]).or(self.database.take());
        self.database.take_if(|name| name.is_empty());

        // libpq lists several hosts with commas, and SQLAlchemy repeats `host=name:port`.
        let listed = self.parameters.extract_if(.., |(key, _)| plain(key) == "host").map(|(_, hosts)| hosts);
        let listed = Vec::from_iter(listed).join(",");
        if !listed.is_empty() {
            let shared_port = self.ports.first().copied().flatten();
            (self.hosts, self.ports) = Default::default();
            for host in listed.split(',').map(str::trim) {
                let (name, port) = match host.rsplit_once(':') {
                    _ if host.parse::<std::net::Ipv6Addr>().is_ok() => (format!("[{host}]"), shared_port),
                    Some((name, port)) if !host.starts_with('/') && !host.ends_with(']') => {
                        (name.to_owned(), port_number(port)?)
                    }
                    _ => (host.to_owned(), shared_port),
                };
                self.hosts.push(name);
                self.ports.push(port);
            }
        }
        if let Some(ports) = self.take(&["port"]) {
            self.ports = ports.split(',').map(port_number).collect::<Result<_, _>>()?;
        }
        if self.hosts.is_empty() {
            self.hosts.push(String::new());
        }
        if self.ports.len() <= 1 {
            self.ports = vec![self.ports.first().copied().flatten(); self.hosts.len()];
        }
        if self.ports.len() == self.hosts.len() { Ok(()) } else { Err(unusable("give one port, or one for each host")) }
    }

    /// For each host, a URL that sqlx can read. It has no user and no password.
    pub(super) fn urls(&self, scheme: &str) -> Result<Vec<Url>, StoreError> {
        let url = |(host, port): (&String, &Option<u16>)| {
            let escaped = utf8_percent_encode(host, NON_ALPHANUMERIC).to_string();
            let mut url = Url::parse(&format!("{scheme}://")).map_err(unusable)?;
            if !host.is_empty() {
                let host = if host.starts_with('/') { &escaped } else { host };
                url.set_host(Some(host)).map_err(|fault| unusable(format_args!("a host is malformed: {fault}")))?;
            }
            // With no host there is no room for a port, and the caller sets it.
            let _ = url.set_port(*port);
            Ok(url)
        };
        self.hosts.iter().zip(&self.ports).map(url).collect()
    }

    /// The URL without its user, password and parameters.
    pub(super) fn place(&self, scheme: &str) -> String {
        let hosts = self.hosts.iter().zip(&self.ports).map(|(host, port)| match port {
            Some(port) => format!("{host}:{port}"),
            None => host.clone(),
        });
        let database = self.database.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
        format!("{scheme}://{}{database}", Vec::from_iter(hosts).join(","))
    }
}

fn port_number(text: &str) -> Result<Option<u16>, StoreError> {
    let text = text.trim();
    (!text.is_empty()).then(|| text.parse()).transpose().map_err(|_| unusable("invalid port number"))
}
