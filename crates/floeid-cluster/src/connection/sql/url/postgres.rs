//! A PostgreSQL URL. What it leaves out comes from the `PG*` variables and `.pgpass`, which sqlx reads.

use floeid::store::StoreError;
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::parameters::{judge_the_rest, take_failover_gap};
use super::parts::Parts;
use super::tls::{Mode, Tls};
use super::{Database, Dialect, Schema, Server};
use crate::connection::scheme::unusable;

pub(super) fn database(mut parts: Parts) -> Result<Database, StoreError> {
    parts.take_place_and_login()?;
    let (place, tls) = (parts.place("postgres"), Tls::take(&mut parts)?);
    let failover_gap = take_failover_gap(&mut parts)?;
    let mut schema = take_schema(&mut parts);

    // These go through sqlx's URL, as it looks for a password in `.pgpass` right after reading that.
    let mut passed: Vec<_> =
        parts.parameters.extract_if(.., |(key, _)| key == "options" || key.starts_with("options[")).collect();
    let named = [
        ("hostaddr", parts.take(&["hostaddr"])),
        ("application_name", parts.take(&["applicationname"])),
        ("user", parts.user.clone()),
        ("password", parts.password.clone()),
        ("dbname", parts.database.clone()),
    ];
    passed.extend(named.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
    judge_the_rest(&parts, &place)?;

    let mut servers = Vec::new();
    for (mut url, port) in parts.urls("postgres")?.into_iter().zip(&parts.ports) {
        url.query_pairs_mut().extend_pairs(&passed).extend_pairs(port.map(|port| ("port", port.to_string())));
        let options = PgConnectOptions::from_url(&url).map_err(unusable)?;
        let startup = options.get_options().unwrap_or_default();
        schema.is_deliberate |=
            schema.search_path.is_none() && startup.contains("search_path") && !startup.contains("$user");
        schema.is_database_named = options.get_database().is_some();
        // PgBouncer refuses `extra_float_digits`, and no statement here depends on it.
        let options = with_tls(options, &tls).extra_float_digits(None).disable_statement_logging();
        servers.push(Server::Postgres(Box::new(options)));
    }
    if !schema.is_database_named {
        tracing::warn!(
            "{place}: the URL names no database, so it is the one with the user's name. End the URL with /DATABASE"
        );
    }
    Ok(Database { dialect: Dialect::Postgres, servers, place, schema: Some(schema), failover_gap })
}

fn take_schema(parts: &mut Parts) -> Schema {
    // JDBC's `currentSchema` is a search path, and Prisma's `schema` one exact name.
    let exact = parts.take(&["schema"]).map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
    let search_path = parts.take(&["currentschema", "searchpath"]).or(exact).filter(|path| !path.is_empty());
    if search_path.is_some() {
        return Schema { search_path, ..Schema::default() };
    }
    // PgBouncer refuses `options`. One that sets only the search path isn't sent, and is set for each transaction.
    let only_search_path = |options: &str| {
        let setting = options.strip_prefix("-c").or(options.strip_prefix("--"))?.trim_start();
        setting.strip_prefix("search_path=").filter(|path| !path.contains([' ', '\\'])).map(str::to_owned)
    };
    let options = Vec::from_iter(parts.parameters.iter().filter(|(key, _)| key.starts_with("options")));
    let search_path = if let [(_, options)] = options[..] { only_search_path(options) } else { None };
    if search_path.is_some() {
        parts.take(&["options"]);
    }
    let schema = Schema { search_path, ..Schema::default() };
    Schema { is_deliberate: schema.is_named(), ..schema }
}

fn with_tls(mut options: PgConnectOptions, tls: &Tls) -> PgConnectOptions {
    let from_environment = match options.get_ssl_mode() {
        PgSslMode::Disable => Mode::Disable,
        PgSslMode::Allow => Mode::Allow,
        PgSslMode::Prefer => Mode::Prefer,
        PgSslMode::Require => Mode::Require,
        PgSslMode::VerifyCa => Mode::VerifyCa,
        PgSslMode::VerifyFull => Mode::VerifyFull,
    };
    let authority = tls.authority.clone().or_else(|| std::env::var("PGSSLROOTCERT").ok());
    let mode = match tls.mode {
        // An authority in the URL raises the mode, and must not lower the one that `PGSSLMODE` asks for.
        Some(Mode::VerifyCa) if !tls.is_mode_named => from_environment.max(Mode::VerifyCa),
        mode => mode.unwrap_or(from_environment),
    };
    options = options.ssl_mode(match (mode, authority.as_deref()) {
        (Mode::Disable, _) => PgSslMode::Disable,
        (Mode::VerifyFull, _) | (_, Some("system")) => PgSslMode::VerifyFull,
        (Mode::VerifyCa, _) | (Mode::Require, Some(_)) => PgSslMode::VerifyCa,
        (Mode::Require, None) => PgSslMode::Require,
        (Mode::Prefer, _) => PgSslMode::Prefer,
        (Mode::Allow, _) => PgSslMode::Allow,
    });
    if authority.as_deref() == Some("system") {
        // sqlx always trusts the system's authorities. This only keeps it from looking for a file of that name.
        options = options.ssl_root_cert_from_pem(Vec::new());
    } else if let Some(file) = &tls.authority {
        options = options.ssl_root_cert(file);
    }
    let options = tls.certificate.iter().fold(options, PgConnectOptions::ssl_client_cert);
    tls.key.iter().fold(options, PgConnectOptions::ssl_client_key)
}
