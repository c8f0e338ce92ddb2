//! The lease stores, against real servers.

#[path = "../support/mod.rs"]
mod support;
