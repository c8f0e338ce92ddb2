//! What surrounds each statement on PostgreSQL.
//!
//! The statements of one request are one transaction, and every setting here lasts for that transaction only. So none
//! can be lost in a pooler, leak to a pooler's other clients, or be undone by a reload of the server's settings.

use floeid::store::StoreErrorKind;

use super::connection::{Connection, LOCK_WAIT};
use super::url::Schema;
use super::{Answer, Cause, Dialect, Failure, Table, is_true};

/// Under a stricter level, the later of two racing updates would fail where it should wait.
const ISOLATION: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED";

/// A commit that is acknowledged before it is flushed can be lost in a crash. The one stricter setting is kept.
const DURABILITY: &str = "set_config('synchronous_commit', \
                          CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true)";

const NOW: &str = "EXTRACT(EPOCH FROM clock_timestamp())";
const HAS_SYNCHRONOUS_STANDBY: &str = "current_setting('synchronous_standby_names', true) <> ''";

/// In seconds. A commit that waited longer for a synchronous standby may have been cancelled by an operator.
const LONGEST_TRUSTED_COMMIT: f64 = 1.0;

pub(super) async fn read(
    connection: &mut Connection,
    schema: &Schema,
    table: &Table,
    sql: &str,
) -> Result<Answer, Failure> {
    let request = format!("SELECT {}; {sql}", settings(schema));
    Ok(connection.send(table, &request).await?.pop().unwrap_or_default())
}

/// When a commit's wait for a synchronous standby is cancelled, PostgreSQL reports success, with a warning that sqlx
/// doesn't pass on. floeid never cancels, but an operator may. So a commit doesn't count if that can have happened.
pub(super) async fn write(
    connection: &mut Connection,
    schema: &Schema,
    table: &Table,
    sql: &str,
) -> Result<Answer, Failure> {
    let no_standby = if connection.sees_standbys { "NOT EXISTS (SELECT 1 FROM pg_stat_replication)" } else { "false" };
    // BEGIN comes late, and takes in what stands before it. An error in `sql` thus leaves no open transaction behind.
    let request = format!(
        "{ISOLATION}; SELECT {}, {DURABILITY}; {sql}; SELECT {NOW}; BEGIN; COMMIT; \
         SELECT {NOW}, {HAS_SYNCHRONOUS_STANDBY}, {no_standby}",
        settings(schema)
    );
    let mut answers = connection.send(table, &request).await?;
    if let [.., answer, before, _begin, _commit, after] = &mut answers[..]
        && let ([Some(before)], [Some(after), has_synchronous_standby, no_standby]) = (before.row(), after.row())
        && let (Ok(before), Ok(after)) = (before.parse::<f64>(), after.parse::<f64>())
    {
        let is_doubtful = is_true(no_standby) || after - before > LONGEST_TRUSTED_COMMIT;
        if !(is_true(has_synchronous_standby) && is_doubtful) {
            return Ok(std::mem::take(answer));
        }
    }
    let message = "a commit may not have reached the synchronous standby, so it doesn't count. Check the standby";
    Err(Failure::new(Cause::Other, StoreErrorKind::Unavailable, message))
}

fn settings(schema: &Schema) -> String {
    let lock_wait = format!("set_config('lock_timeout', '{}', true)", LOCK_WAIT.as_millis());
    match &schema.search_path {
        Some(path) => format!("{lock_wait}, set_config('search_path', {}, true)", Dialect::Postgres.literal(path)),
        None => lock_wait,
    }
}
