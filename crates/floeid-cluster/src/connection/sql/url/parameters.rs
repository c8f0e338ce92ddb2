//! What becomes of the parameters that have no meaning here. None that could matter is dropped.

use floeid::store::StoreError;

use super::parts::Parts;
use crate::connection::scheme::unusable;

/// A parameter whose name has one of these in it tunes another driver. It changes neither place nor security.
const TUNING: &str = "affectedrows applicationname attributes batch buffer cache charset collation compress \
                      connectionlimit createdatabaseifnotexist cursor datetime encoding fetch keepalive keepalives \
                      legacy logger maxconn minconn multiqueries parsetime pgbouncer pool prep reconnect timeout \
                      timezone tinyint unicode";

/// Otherwise, one with any of these in its name could change where the table is, or how safe the connection is.
const WEIGHTY: &str = "auth catalog cert channel cipher crl crypt database dbname endpoint failover gss host init kerberos \
                       key krb pass path pipe plugin port proxy readonly replica require role schema secur server service \
                       session socket ssl ssp tls trust tunnel user";

/// Values with which such a parameter asks for what happens anyway.
const AS_IT_IS: [(&str, &[&str]); 11] = [
    ("allowpublickeyretrieval", &["true"]),
    ("channelbinding", &["disable", "prefer"]),
    ("failoverreadonly", &["false"]),
    ("gssencmode", &["disable", "prefer"]),
    ("loadbalancehosts", &["disable", "false", "random", "true"]),
    ("readonly", &["false"]),
    ("sslminprotocolversion", &["tlsv1", "tlsv1.1", "tlsv1.2"]),
    ("sslnegotiation", &["postgres"]),
    ("sslsni", &["1"]),
    // Of several hosts, the one that takes writes is always chosen.
    ("targetservertype", &["any", "master", "preferprimary", "primary"]),
    ("targetsessionattrs", &["any", "primary", "read-write"]),
];

/// `useSSL`, `use_ssl` and `use-ssl` are one parameter: `usessl`.
pub(super) fn plain(key: &str) -> String {
    key.to_ascii_lowercase().replace(['-', '_'], "")
}

pub(super) fn take_failover_gap(parts: &mut Parts) -> Result<Option<u64>, StoreError> {
    let Some(text) = parts.take(&["failovergap"]) else { return Ok(None) };
    let gap = text.replace('_', "").parse().ok().filter(|gap| (1..=1_000_000_000_000_000).contains(gap));
    gap.map(Some).ok_or_else(|| unusable("failover_gap is a count of IDs, from 1 to 10^15"))
}

/// Goes through what nobody has taken. A value is never shown, as it may be a secret.
pub(super) fn judge_the_rest(parts: &Parts, place: &str) -> Result<(), StoreError> {
    for (key, value) in &parts.parameters {
        let (name, value) = (plain(key), value.to_ascii_lowercase());
        let has_one_of = |stems: &str| stems.split(' ').any(|stem| name.contains(stem));
        if has_one_of(TUNING) || AS_IT_IS.iter().any(|(known, values)| *known == name && values.contains(&&*value)) {
            continue;
        }
        if has_one_of(WEIGHTY) || name.starts_with("target") {
            return Err(unusable(format_args!(
                "`{key}` isn't supported with that value, and ignoring it could change the place or the security. The \
                 place is set with host, port, dbname and, on PostgreSQL, currentSchema; TLS with sslmode (the safest \
                 is sslmode=verify-full), sslrootcert, sslcert and sslkey"
            )));
        }
        tracing::warn!("{place}: the URL's parameter `{key}` is unknown, and is ignored");
    }
    Ok(())
}
