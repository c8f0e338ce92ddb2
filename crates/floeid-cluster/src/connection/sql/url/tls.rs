//! The many ways in which a URL asks for TLS, as one mode and three files.

use floeid::store::StoreError;

use super::parameters::plain;
use super::parts::Parts;
use crate::connection::scheme::unusable;

/// From the weakest to the strictest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub(super) struct Tls {
    /// `None` leaves it to the driver.
    pub(super) mode: Option<Mode>,
    #[cfg_attr(not(feature = "postgres"), allow(dead_code, reason = "only PostgreSQL has a mode in the environment"))]
    pub(super) is_mode_named: bool,
    /// A file, or `system`.
    pub(super) authority: Option<String>,
    pub(super) certificate: Option<String>,
    pub(super) key: Option<String>,
}

/// Switches of JDBC, Go and Python drivers, and the least that each asks for when it is on.
const SWITCHES: [(&str, Mode); 7] = [
    ("usessl", Mode::Require),
    ("requiressl", Mode::Require),
    ("verifyservercertificate", Mode::VerifyCa),
    ("sslverifycert", Mode::VerifyCa),
    ("sslverifyidentity", Mode::VerifyFull),
    ("ssl", Mode::VerifyFull),
    ("tls", Mode::VerifyFull),
];

impl Tls {
    pub(super) fn take(parts: &mut Parts) -> Result<Self, StoreError> {
        let (mut asked, mut is_switched_off) = (None, false);
        for (name, mode_if_on) in SWITCHES {
            let Some(value) = parts.take(&[name]) else { continue };
            match plain(&value).as_str() {
                "" | "1" | "on" | "true" | "yes" => asked = asked.max(Some(mode_if_on)),
                "0" | "false" | "no" | "off" => is_switched_off |= ["usessl", "ssl", "tls"].contains(&name),
                _ => asked = asked.max(Some(Mode::named(name, &value)?)),
            }
        }
        // As in JDBC, `sslmode` overrules the older switches, and `useSSL=false` the others.
        let named = parts.take(&["sslmode"]).map(|value| Mode::named("sslmode", &value)).transpose()?;
        let mut tls = Self {
            mode: named.or(if is_switched_off { Some(Mode::Disable) } else { asked }),
            is_mode_named: named.is_some(),
            authority: parts.take(&["sslrootcert", "sslca", "serversslcert"]).filter(|file| !file.is_empty()),
            certificate: parts.take(&["sslcert"]),
            key: parts.take(&["sslkey"]),
        };
        // Whoever names an authority wants the certificate checked. The system's sign for anyone, so with those the
        // host name is checked too.
        if let Some(authority) = tls.authority.as_deref().filter(|_| tls.mode != Some(Mode::Disable)) {
            tls.mode = tls.mode.max(Some(if authority == "system" { Mode::VerifyFull } else { Mode::VerifyCa }));
        }
        Ok(tls)
    }
}

impl Mode {
    fn named(parameter: &str, value: &str) -> Result<Self, StoreError> {
        Ok(match plain(value).as_str() {
            "disable" | "disabled" => Self::Disable,
            "allow" => Self::Allow,
            "prefer" | "preferred" => Self::Prefer,
            "require" | "required" | "noverify" | "skipverify" | "trust" => Self::Require,
            "verifyca" => Self::VerifyCa,
            "verifyfull" | "verifyidentity" => Self::VerifyFull,
            _ => {
                return Err(unusable(format_args!(
                    "`{parameter}` is one of disable, prefer, require, verify-ca and verify-full"
                )));
            }
        })
    }
}
