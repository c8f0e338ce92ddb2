#![doc = include_str!("../README.md")]

mod address;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite", feature = "zookeeper"))]
mod blocking;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
mod database;
mod open;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
pub mod segment;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
mod sql;
#[cfg(feature = "uid-generator")]
mod uid_generator;
#[cfg(feature = "zookeeper")]
mod zookeeper;

pub use open::open_store;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
pub use sql::SqlStore;
#[cfg(feature = "uid-generator")]
pub use uid_generator::claim_uid_generator_worker;
#[cfg(feature = "zookeeper")]
pub use zookeeper::ZooKeeperStore;
