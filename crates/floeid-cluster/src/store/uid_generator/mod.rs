//! Gets a one-use node from the `WORKER_NODE` table of Baidu's UidGenerator, which calls a node a *worker*.

use std::time::{Duration, Instant, SystemTime};

use floeid::store::{StoreError, StoreErrorKind};
use floeid::this_process;

use crate::connection::runtime::OnDemand;
use crate::connection::sql::{Cause, Database, Dialect, Pool, Table};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const HOST_NAME_LENGTH: usize = 64;

const WORKER_NODE: Table = Table {
    name: "WORKER_NODE",
    key: "id",
    // The column's auto-increment counter gives each number once, with or without a key.
    needs_key: false,
    definition: None,
    before_replacing: "first make its ID count on from above every worker that was ever given out",
};

/// Adds a row to UidGenerator's `WORKER_NODE` table, as each of its Java processes does at start, and returns the
/// row's key: a worker number that nobody had before and nobody will get again.
///
/// It blocks, and gives up after 5 s. It never creates the table, as a new table would give out the fleet's numbers
/// again.
///
/// ```no_run
/// use std::time::Duration;
///
/// use floeid::{Generator, Layout};
///
/// let worker = floeid_cluster::claim_uid_generator_worker("mysql://app:password@db/fleet")?;
/// // This must match the fleet's timeBits, workerBits, seqBits and epochStr.
/// let layout = Layout::UID_GENERATOR;
/// let ids = Generator::builder().layout(layout).one_use_node(worker).borrow(Duration::from_secs(60)).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// - [`InvalidInput`](StoreErrorKind::InvalidInput): the URL is malformed, the table is missing or is in two PostgreSQL
///   schemas, or its `ID` column doesn't count up by itself.
/// - [`Denied`](StoreErrorKind::Denied): the login is refused, or may not add a row.
/// - [`Damaged`](StoreErrorKind::Damaged): the table has other columns, or is of a kind that forgets its rows.
/// - [`Unavailable`](StoreErrorKind::Unavailable): the database can't be reached, is read-only, or didn't answer in
///   time.
pub fn claim_uid_generator_worker(url: &str) -> Result<u64, StoreError> {
    let database = Database::new(url)?;
    let mut pool = OnDemand::new();
    let worker = pool.run(|| Pool::single(database), insert);
    pool.close(Pool::close);
    worker
}

async fn insert(pool: &Pool) -> Result<u64, StoreError> {
    let unfit = |fault: &str| {
        let message = format!("{fault}. Give the URL of the database that the UidGenerator fleet uses");
        StoreError::new(StoreErrorKind::InvalidInput, message).at(pool.database().place())
    };
    let sql = statement(pool.dialect());
    let answer = match pool.write(&WORKER_NODE, &sql, Instant::now() + TIME_LIMIT).await {
        Err(failure) if failure.cause == Cause::MissingTable => return Err(unfit("there is no table WORKER_NODE")),
        outcome => outcome?,
    };
    // MySQL gives the new key as `last_insert_id`, and the other databases as a row.
    let returned = answer.row().iter().flatten().find_map(|key| key.parse().ok());
    let worker = answer.last_insert_id.or(returned).filter(|worker| *worker > 0);
    worker.ok_or_else(|| unfit("the ID column of WORKER_NODE doesn't count up by itself"))
}

fn statement(dialect: Dialect) -> String {
    let host: String = this_process::host_name().chars().take(HOST_NAME_LENGTH).collect();
    let host = dialect.literal(&host);
    // In place of a port, UidGenerator writes the time and a number that tells processes apart.
    let now_millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let port = format!("{now_millis}-{}", std::process::id());
    let returning = if dialect == Dialect::MySql { "" } else { " RETURNING ID" };
    // `TYPE` 2 is what UidGenerator writes anywhere but on Baidu's own container platform.
    format!(
        "INSERT INTO WORKER_NODE (HOST_NAME, PORT, TYPE, LAUNCH_DATE, MODIFIED, CREATED) \
         VALUES ({host}, '{port}', 2, CURRENT_DATE, CURRENT_TIMESTAMP, CURRENT_TIMESTAMP){returning}"
    )
}
