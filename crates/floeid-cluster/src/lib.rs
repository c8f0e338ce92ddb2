//! ZooKeeper and SQL lease stores, and segment IDs, for floeid.

mod address;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
#[allow(dead_code, unused_imports, unused_macros)]
mod database;
mod open;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
pub mod segment;

pub use open::open_store;
