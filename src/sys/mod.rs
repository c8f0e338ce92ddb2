//! All that the algorithm asks of the machine: atomics, time, ways to wait, random numbers, and its name.
//!
//! The same names come from three places, so that models and scenarios run the real code unchanged: the OS, loom, and
//! a scripted machine for the unit tests.

pub(crate) mod fork;

#[cfg_attr(floeid_loom, path = "../../loom-tests/src/machine.rs")]
#[cfg_attr(all(test, not(floeid_loom)), path = "scripted.rs")]
mod machine;

#[cfg(floeid_loom)]
pub use machine::model;
#[cfg(all(test, not(floeid_loom)))]
pub(crate) use machine::script;
pub(crate) use machine::{
    AtomicU64, Counter, MachineId, back_off, host_and_ip, machine_id, random, sleep, spin, uptime, wall,
};
