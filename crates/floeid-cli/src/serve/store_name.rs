//! Shortens a store's URL to a name that is safe to show on the status page.

/// The URL's scheme, hosts and path.
///
/// A password can stand before the host or among the parameters, and people leave the `@`, `/` and `?` in it unescaped.
/// So if it is unclear where the password ends, only the scheme is shown.
pub fn without_secrets(url: &str) -> String {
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
    // An `@` among the parameters means that the cut above may have fallen inside a password.
    let is_unclear = parameters.contains('@') || place.contains('=');
    if is_unclear { scheme + "…" } else { scheme + place }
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
