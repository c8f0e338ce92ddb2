//! Reads `redis://user:password@host:port/database`, and the parameters that other clients put after it.

use floeid::store::StoreError;
use url::{Position, Url};

use crate::connection::certificates::Certificates;
use crate::connection::scheme::{Address, ONE_REDIS_PRIMARY, unusable};

/// A parameter with one of these words in its name only tunes another client, and is ignored.
const TUNING: [&str; 4] = ["timeout", "keepalive", "interval", "protocol"];

/// It doesn't derive `Debug`, which would print the password.
pub(super) struct RedisUrl {
    /// The URL for the Redis client. Its scheme is `redis` or `rediss`, and it has no parameters.
    pub(super) url: Url,
    /// `None` without TLS.
    pub(super) certificates: Option<Certificates>,
}

impl RedisUrl {
    pub(super) fn parse(text: &str) -> Result<Self, StoreError> {
        let Address::Redis { rest, has_tls } = Address::of(text) else {
            return Err(malformed("it doesn't start with redis:// or rediss://"));
        };
        if has_several_hosts(rest) {
            return Err(unusable(format_args!("it has several hosts. {ONE_REDIS_PRIMARY}")));
        }
        let scheme = if has_tls { "rediss" } else { "redis" };
        let mut url = Url::parse(&format!("{scheme}:{rest}")).map_err(malformed)?;
        // If a password has an unescaped `/`, `?` or `#`, its pieces look like a port, a database or a parameter, which
        // errors show. The sign of that mistake is that the `@` after the password comes too late.
        if url.fragment().is_some() || url[Position::BeforePath..].contains('@') {
            return Err(malformed("there is a `@` or `#` after the host"));
        }

        let mut parameters = Vec::from_iter(url.query_pairs().into_owned());
        let certificates = if has_tls { Some(Certificates::take(&mut parameters)?) } else { None };
        for (name, value) in parameters {
            match name.to_ascii_lowercase().as_str() {
                "db" if url.path().trim_matches('/').is_empty() => url.set_path(&value),
                // Python's way to ask for the server's certificate to be checked, which floeid always does.
                "ssl_cert_reqs" if has_tls && value.to_ascii_lowercase().ends_with("required") => {}
                other if TUNING.iter().any(|word| other.contains(word)) => {}
                _ => {
                    return Err(unusable(format_args!(
                        "`{name}` isn't supported here, and ignoring it could change the place or the security. TLS \
                         is rediss://, with the parameters sslrootcert, sslcert and sslkey"
                    )));
                }
            }
        }
        url.set_query(None);
        Ok(Self { url, certificates })
    }
}

/// `rest` is what follows `redis:`.
fn has_several_hosts(rest: &str) -> bool {
    let (_, after_login) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (before_query, _) = after_login.split_once('?').unwrap_or((after_login, ""));
    before_query.contains([',', ';'])
}

pub(super) fn malformed(fault: impl std::fmt::Display) -> StoreError {
    unusable(format_args!(
        "{fault}. The form is redis://user:password@host:6379/0; in a user name or password, write / ? # and @ as %2F \
         %3F %23 and %40"
    ))
}
