//! Creates a table that is missing, in a way that never makes a second one.

use floeid::store::StoreErrorKind;

use super::connection::Connection;
use super::{Cause, Database, Failure, Table};

/// The key of the PostgreSQL advisory lock under which tables and tags are created: `floeid` in ASCII.
pub(crate) const CREATION_LOCK: i64 = 0x666c_6f65_6964;

pub(super) async fn create(connection: &mut Connection, database: &Database, table: &Table) -> Result<(), Failure> {
    let Some(definition) = table.definition.map(|definition| definition(database.dialect())) else { return Ok(()) };
    let Some(schema) = database.schema() else { return connection.write(database, table, &definition).await.map(drop) };
    if !schema.is_database_named {
        refuse_a_guessed_database(connection, database, table).await?;
    }
    if !schema.is_named() && !schema.is_deliberate {
        // Two users who start at once would each create one in their own schema. Under the lock, the second sees the
        // first one's table and creates nothing. Its next inspection then says where that table is.
        let only_if_first = format!(
            "SELECT pg_advisory_xact_lock({CREATION_LOCK}); DO $$ BEGIN IF NOT EXISTS ( \
                 SELECT 1 FROM pg_class WHERE relname = '{}' AND relkind IN ('r', 'p', 'v', 'f') AND relpersistence <> 't' \
             ) THEN {definition}; END IF; END $$",
            table.name
        );
        match connection.write(database, table, &only_if_first).await {
            // Without advisory locks or PL/pgSQL, it is left to the inspection to refuse a second table.
            Err(failure) if failure.cause == Cause::Unsupported => {}
            outcome => return outcome.map(drop),
        }
    }
    connection.write(database, table, &definition).await.map(drop)
}

/// With no database in the URL, PostgreSQL takes the user's name. That is another database for each user who has one.
async fn refuse_a_guessed_database(
    connection: &mut Connection,
    database: &Database,
    table: &Table,
) -> Result<(), Failure> {
    let question = "SELECT current_database(), datname FROM pg_database JOIN pg_roles ON rolname = datname \
                    WHERE rolcanlogin AND datname NOT IN ('postgres', current_database()) ORDER BY 2";
    let answer = connection.read(database, table, question).await?;
    let [Some(own), Some(other)] = answer.row() else { return Ok(()) };
    let message = format!(
        "the URL names no database, so this user is in `{own}`, while user `{other}` would be in `{other}`, with another \
         {}. End the URL with /DATABASE, the same for every process",
        table.name
    );
    Err(Failure::new(Cause::Other, StoreErrorKind::InvalidInput, message))
}
