//! Reads `redis://user:password@host:port/database`.

use floeid::store::StoreError;
use redis::{Client, ClientTlsConfig, ConnectionInfo, IntoConnectionInfo, TlsCertificates};
use url::Url;

use crate::connection::certificates::Certificates;
use crate::connection::choose_cryptography;
use crate::connection::scheme::{Address, ONE_REDIS_PRIMARY, unusable};

/// No `Debug`: it holds the password.
pub(super) struct Server {
    address: ConnectionInfo,
    /// `None` without TLS.
    certificates: Option<Certificates>,
    /// The URL without its login and parameters.
    pub(super) place: String,
}

impl Server {
    pub(super) fn parse(text: &str) -> Result<Self, StoreError> {
        let Address::Redis { rest, has_tls } = Address::of(text) else {
            return Err(malformed("it doesn't start with redis:// or rediss://"));
        };
        let scheme = if has_tls { "rediss" } else { "redis" };
        let hosts = rest.rsplit('@').next().and_then(|rest| rest.split('?').next());
        if hosts.is_some_and(|hosts| hosts.contains([',', ';'])) {
            return Err(unusable(format_args!("it has several hosts. {ONE_REDIS_PRIMARY}")));
        }
        let mut url = Url::parse(&format!("{scheme}:{rest}")).map_err(malformed)?;
        // An unescaped `/`, `?` or `#` in a password moves its start into the host and its end behind it.
        if url.fragment().is_some() || url[url::Position::BeforePath..].contains('@') {
            return Err(malformed("there is a `@` or `#` after the host"));
        }

        let mut parameters = Vec::from_iter(url.query_pairs().into_owned());
        let certificates = has_tls.then(|| Certificates::take(&mut parameters)).transpose()?;
        for (name, value) in parameters {
            match name.to_ascii_lowercase().as_str() {
                "db" if url.path().trim_matches('/').is_empty() => url.set_path(&value),
                "ssl_cert_reqs" if has_tls && value.to_ascii_lowercase().ends_with("required") => {}
                tuning if ["timeout", "keepalive", "interval", "protocol"].iter().any(|word| tuning.contains(word)) => {
                }
                _ => {
                    return Err(unusable(format_args!(
                        "`{name}` isn't supported here, and ignoring it could change the place or the security. TLS \
                         is rediss://, with the parameters sslrootcert, sslcert and sslkey"
                    )));
                }
            }
        }
        url.set_query(None);
        let address = url.into_connection_info().map_err(malformed)?;
        let place = format!("{scheme}://{}/{}", address.addr(), address.redis_settings().db());
        Ok(Self { address, certificates, place })
    }

    pub(super) fn client(&self) -> Result<Client, StoreError> {
        let Some(certificates) = &self.certificates else {
            return Client::open(self.address.clone()).map_err(unusable);
        };
        choose_cryptography();
        let pems = certificates.read()?;
        let client_tls = pems.client.map(|(client_cert, client_key)| ClientTlsConfig { client_cert, client_key });
        // The parser's own message can quote the key.
        Client::build_with_tls(self.address.clone(), TlsCertificates { client_tls, root_cert: pems.authority })
            .map_err(|_| unusable("a file for TLS is unfit: sslrootcert, sslcert and sslkey must be in PEM"))
    }
}

fn malformed(fault: impl std::fmt::Display) -> StoreError {
    unusable(format_args!(
        "{fault}. The form is redis://user:password@host:6379/0; in a user name or password, write / ? # and @ as %2F \
         %3F %23 and %40"
    ))
}
