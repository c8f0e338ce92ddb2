//! One-use workers from the `WORKER_NODE` table of Baidu's UidGenerator.

use std::time::{Duration, Instant, SystemTime};

use floeid::store::{StoreError, StoreErrorKind};

use crate::blocking::Blocking;
use crate::database::{Connection, Database, is_missing_table};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const HOST_NAME_LENGTH: usize = 64;

/// `TYPE` 2 is what UidGenerator writes anywhere but on Baidu's own container platform.
const INSERT: &str = "INSERT INTO WORKER_NODE (HOST_NAME, PORT, TYPE, LAUNCH_DATE, MODIFIED, CREATED) \
                      VALUES (?, ?, 2, CURRENT_DATE, CURRENT_TIMESTAMP, CURRENT_TIMESTAMP)";

/// Adds a row to UidGenerator's `WORKER_NODE` table, as each of its Java processes does at start, and returns the
/// row's key: a worker number that nobody had before and nobody will get again.
///
/// It blocks for at most 5 s. The table is never created: a new one would hand out the fleet's numbers again.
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
/// The URL is malformed, the database can't be reached or refuses the row, or it has no such table.
pub fn claim_uid_generator_worker(url: &str) -> Result<u64, StoreError> {
    let database = Database::new(url)?;
    let unfit = |fault: &str| {
        let message = format!("{fault}. Give the URL of the database that the UidGenerator fleet uses");
        StoreError::new(StoreErrorKind::InvalidInput, message).at(database.place())
    };
    if database.is_absent_file() {
        return Err(unfit("there is no such file"));
    }
    Blocking::default().run(database.place(), Instant::now() + TIME_LIMIT, async {
        match insert(&database).await {
            Ok(Some(worker @ 1..)) => Ok(worker),
            Ok(_) => Err(unfit("the ID column of WORKER_NODE doesn't count up by itself")),
            Err(error) if is_missing_table(&error) => Err(unfit("there is no table WORKER_NODE")),
            Err(error) => Err(database.error(&error)),
        }
    })
}

async fn insert(database: &Database) -> Result<Option<u64>, sqlx::Error> {
    let host: String = whoami::hostname().unwrap_or_default().chars().take(HOST_NAME_LENGTH).collect();
    // In place of a port, UidGenerator writes the time and a number that tells processes apart.
    let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let port = format!("{millis}-{}", std::process::id());
    // `fetch_all`, as the first row can arrive before the commit.
    #[cfg(any(feature = "postgres", feature = "sqlite"))]
    macro_rules! returning_id {
        ($connection:expr) => {{
            let sql = database.dialect().with_placeholders(&format!("{INSERT} RETURNING CAST(ID AS BIGINT)"));
            let keys: Vec<Option<i64>> = sqlx::query_scalar(sql).bind(host).bind(port).fetch_all($connection).await?;
            keys.first().and_then(|key| u64::try_from((*key)?).ok())
        }};
    }
    let mut connection = database.connect().await?;
    let worker = match &mut connection {
        Connection::MySql(native) => {
            Some(sqlx::query(INSERT).bind(host).bind(port).execute(native).await?.last_insert_id())
        }
        #[cfg(feature = "postgres")]
        Connection::Postgres(native) => returning_id!(native),
        #[cfg(feature = "sqlite")]
        Connection::Sqlite(native) => returning_id!(native),
    };
    connection.close().await;
    Ok(worker)
}
