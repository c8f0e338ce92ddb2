//! What a server is, as far as its flags say: known before it has a node, and free of secrets.

use std::time::Duration;

use clap::ArgMatches;
use floeid::Layout;
use floeid::store::Service;

use crate::args::GeneratorArgs;
use crate::utc::Utc;

pub struct Identity {
    pub service: Service,
    pub host: String,
    /// Where the node comes from, for people to read.
    pub store: String,
    pub layout: Layout,
    /// `None` if the node isn't leased.
    pub lease_length: Option<Duration>,
}

impl Identity {
    pub fn new(args: &GeneratorArgs, matches: &ArgMatches) -> anyhow::Result<Self> {
        let url = |flag| matches.get_one::<String>(flag).map(|url| without_secrets(url));
        let store = match (url("store"), url("worker_table")) {
            (Some(store), _) => store,
            (None, Some(database)) => format!("WORKER_NODE in {database}"),
            (None, None) if args.has_fixed_node() => "none: the node is fixed".to_owned(),
            (None, None) => "a folder of this user's, so IDs are unique on this host only".to_owned(),
        };
        let host = floeid::this_process::host_name();
        Ok(Self { service: args.service(), host, store, layout: args.layout()?, lease_length: args.lease_length() })
    }

    pub fn epoch_left(&self) -> Duration {
        Duration::from_millis(self.layout.last_millis().saturating_add(1).saturating_sub(Utc::now().0))
    }
}

/// A store's scheme, hosts and path. A password can stand before the host or among the parameters, and people leave
/// its `@`, `/` and `?` unescaped. So wherever the URL could be cut in two ways, only the scheme is shown.
fn without_secrets(url: &str) -> String {
    let url = url.trim_start_matches('\u{feff}').trim();
    let is_scheme = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+:_".contains(&byte));
    let (scheme, rest) = match url.split_once("://") {
        Some((scheme, rest)) if is_scheme(scheme) => (format!("{scheme}://"), rest),
        _ => (String::new(), url),
    };
    let (address, parameters) = rest.split_once(['?', '#', ';', '&']).unwrap_or((rest, ""));
    // libpq's other form, `host=db password=secret`, has no scheme.
    if scheme.is_empty() && address.contains(['=', '@']) {
        return "not shown, as it may hold a password".to_owned();
    }
    let place = address.rsplit_once('@').map_or(address, |(_, place)| place);
    if parameters.contains('@') || place.contains('=') { scheme + "…" } else { scheme + place }
}

#[cfg(test)]
mod tests {
    use super::without_secrets;

    #[test]
    fn a_store_is_named_by_its_place() {
        for plain in ["/var/lib/floeid", "sqlite:ids.db", "zk://a:2181,b:2181/ids", "k8s:", "k8s://shop"] {
            assert_eq!(without_secrets(plain), plain);
        }
        assert_eq!(without_secrets("redis://:hunter2@cache:6379/2\n"), "redis://cache:6379/2");
        assert_eq!(without_secrets("jdbc:mysql://db/shop?user=a&password=hunter2"), "jdbc:mysql://db/shop");
    }

    #[test]
    fn no_part_of_a_password_is_shown() {
        let marks = ["", "@", "/", "?", "#", ";", "&", "=", ":", "://", " ", "%40"];
        let passwords = marks.iter().flat_map(|a| marks.map(|b| format!("XX{a}XX{b}XX")));
        for password in passwords {
            for form in [
                "postgres://app:PW@db/shop",
                "postgres://app:PW@db/shop?sslmode=require",
                "postgres://app@db/shop?password=PW",
                "mysql://db/shop;password=PW",
                "host=db password='PW' dbname=shop",
                "password=PW",
            ] {
                let shown = without_secrets(&form.replace("PW", &password));
                assert!(!shown.contains("XX"), "{form} with {password} gave {shown}");
            }
        }
    }
}
