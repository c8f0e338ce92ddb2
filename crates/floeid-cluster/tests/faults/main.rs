//! Real processes under real faults, on every store. Each ID that they issue is checked.

#![cfg(target_os = "linux")]

mod fault_run;
mod field;
mod ledger;
mod process;
#[path = "../support/mod.rs"]
mod support;
mod worker;
