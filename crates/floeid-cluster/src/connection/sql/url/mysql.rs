//! A MySQL or MariaDB URL.

use floeid::store::StoreError;
use sqlx::ConnectOptions;
use sqlx::mysql::{MySqlConnectOptions, MySqlSslMode};

use super::parameters::{judge_the_rest, take_failover_gap};
use super::parts::Parts;
use super::tls::{Mode, Tls};
use super::{Database, Dialect, Server};
use crate::connection::scheme::unusable;

pub(super) fn database(mut parts: Parts) -> Result<Database, StoreError> {
    parts.take_place_and_login()?;
    let (place, tls) = (parts.place("mysql"), Tls::take(&mut parts)?);
    let failover_gap = take_failover_gap(&mut parts)?;
    let socket = parts.take(&["socket", "unixsocket", "socketpath", "localsocket"]);
    let server_name = parts.take(&["tlssniservername"]);
    judge_the_rest(&parts, &place)?;

    let mut servers = Vec::new();
    for (url, (host, port)) in parts.urls("mysql")?.iter().zip(parts.hosts.iter().zip(&parts.ports)) {
        let mut options = MySqlConnectOptions::from_url(url).map_err(unusable)?;
        options = port.iter().fold(options, |options, port| options.port(*port));
        options = socket.iter().chain(host.starts_with('/').then_some(host)).fold(options, MySqlConnectOptions::socket);
        options = parts.user.iter().fold(options, |options, user| options.username(user));
        options = parts.password.iter().fold(options, |options, password| options.password(password));
        options = parts.database.iter().fold(options, |options, database| options.database(database));
        options = server_name.iter().fold(options, |options, name| options.tls_sni_servername(name));
        // sqlx would spend a round trip on these. A new connection sets them with its other settings.
        options = options.pipes_as_concat(false).no_engine_substitution(false).timezone(None).set_names(false);
        servers.push(Server::MySql(Box::new(with_tls(options, &tls).disable_statement_logging())));
    }
    Ok(Database { dialect: Dialect::MySql, servers, place, schema: None, failover_gap })
}

fn with_tls(options: MySqlConnectOptions, tls: &Tls) -> MySqlConnectOptions {
    let options = options.ssl_mode(match tls.mode {
        Some(Mode::Disable) => MySqlSslMode::Disabled,
        None | Some(Mode::Allow | Mode::Prefer) => MySqlSslMode::Preferred,
        Some(Mode::Require) => MySqlSslMode::Required,
        Some(Mode::VerifyCa) => MySqlSslMode::VerifyCa,
        Some(Mode::VerifyFull) => MySqlSslMode::VerifyIdentity,
    });
    // sqlx always trusts the system's authorities.
    let options = tls.authority.iter().filter(|file| *file != "system").fold(options, MySqlConnectOptions::ssl_ca);
    let options = tls.certificate.iter().fold(options, MySqlConnectOptions::ssl_client_cert);
    tls.key.iter().fold(options, MySqlConnectOptions::ssl_client_key)
}
