//! Finds the search path in a PostgreSQL URL: the list of schemas in which the server looks for a table.

use super::parts::Parts;

pub(super) struct SearchPath {
    pub(super) schemas: String,
    /// Whether it was given as `options=-csearch_path=...`, the only spelling that release 1 honoured.
    pub(super) is_from_options: bool,
}

impl SearchPath {
    /// Removes the parameters that give a search path from `parts`.
    pub(super) fn take(parts: &mut Parts) -> Option<Self> {
        // Prisma's `schema` is one exact name, so it is quoted. JDBC's `currentSchema` is a search path already.
        let exact_name = parts.take(&["schema"]).map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
        let schemas = parts.take(&["currentschema", "searchpath"]).or(exact_name);
        if let Some(schemas) = schemas.filter(|schemas| !schemas.is_empty()) {
            return Some(Self { schemas, is_from_options: false });
        }

        // PgBouncer refuses a connection that has `options`. So if the search path is all that `options` sets, the
        // parameter is removed, and the path is set for each transaction instead.
        let all_options: Vec<_> = parts.parameters.iter().filter(|(key, _)| key.starts_with("options")).collect();
        let [(_, options)] = all_options[..] else { return None };
        let schemas = only_search_path(options)?.to_owned();
        parts.take(&["options"]);
        Some(Self { schemas, is_from_options: true })
    }
}

/// The value in `-c search_path=VALUE` or `--search_path=VALUE`, if `options` has no other setting and no escape.
fn only_search_path(options: &str) -> Option<&str> {
    let setting = options.strip_prefix("-c").or(options.strip_prefix("--"))?;
    let value = setting.trim_start().strip_prefix("search_path=")?;
    if value.contains([' ', '\\']) { None } else { Some(value) }
}
