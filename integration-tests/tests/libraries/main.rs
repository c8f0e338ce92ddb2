//! IDs through the real libraries, on real databases. They share one binary because linking them is slow.
//!
//! Every table is temporary, so the tests can share a server and leave nothing on it.

mod diesel2;
mod postgres_types02;
mod schemas;
mod sea_orm2;
mod sqlx;

use std::fmt::Debug;
use std::io::Write;

use floeid::{Id, TypedId};

/// A label that implements no trait, to show that `TypedId` requires none.
pub struct User;
/// It is public because SeaORM's models, which have fields of this type, must be public.
pub type UserId = TypedId<User>;

/// The lowest ID, one that a float would round, and the highest that a `BIGINT` holds.
const IDS: [Id; 3] = [Id::from_u64(0), Id::from_u64((1 << 53) + 1), Id::from_u64(i64::MAX as u64)];
const TOO_LARGE: Id = Id::from_u64(1 << 63);
const TOO_LARGE_ERROR: &str = "9223372036854775808 doesn't fit a signed 64-bit integer";
const NEGATIVE_ERROR: &str = "-1 is negative";

const CREATE_ORDERS: &str = "CREATE TEMPORARY TABLE orders (id BIGINT PRIMARY KEY, buyer BIGINT)";

/// One row for each of [`IDS`]. A buyer's ID differs from the row's own, so that swapped columns would show.
fn orders() -> Vec<(Id, Option<UserId>)> {
    vec![(IDS[0], Some(IDS[2].into())), (IDS[1], None), (IDS[2], Some(IDS[1].into()))]
}

/// A server's URL, from a variable that `scripts/servers` sets. If that is missing, the test fails under `CI=true`, and
/// otherwise prints that it was skipped.
fn server(variable: &str) -> Option<String> {
    let url = std::env::var(variable).ok().filter(|url| !url.is_empty());
    if url.is_none() {
        let reason = format!("{variable} isn't set; use `scripts/servers run -- cargo test`");
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{reason}");
        // The test harness would capture and hide the output of `eprintln!`.
        let _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", std::thread::current().name().unwrap_or("a test"));
    }
    url
}

/// Requires an error with `words` in its message, or in the message of one of its causes.
#[track_caller]
fn assert_fails<T: Debug>(outcome: Result<T, impl std::error::Error + 'static>, words: &str) {
    let error = outcome.unwrap_err();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let messages: Vec<_> = causes.map(ToString::to_string).collect();
    assert!(messages.iter().any(|message| message.contains(words)), "{messages:?}");
}
