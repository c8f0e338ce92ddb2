//! The way to a PostgreSQL, MySQL, MariaDB or SQLite database.
//!
//! A [`Database`] is a URL that has been read. A [`Pool`] runs statements on it, over a bounded number of connections,
//! and checks each [`Table`] before it is used.
//!
//! A statement travels as plain text, in one request with the settings that it needs. That is one round trip, and it
//! leaves nothing in the server's session, so a pooler may give the next statement to another session.

mod connection;
mod connections;
mod creation;
mod dialect;
mod failure;
mod fork_gate;
mod incarnation;
mod inspection;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
mod stragglers;
mod table;
mod url;

pub(crate) use connection::{Answer, Cell, is_true};
pub(crate) use creation::CREATION_LOCK;
pub(crate) use dialect::Dialect;
pub(crate) use failure::{Cause, Failure};
pub(crate) use incarnation::ServerFacts;
pub(crate) use pool::Pool;
pub(crate) use table::Table;
pub(crate) use url::Database;
