//! A lock-free Snowflake ID generator that never repeats an ID.

mod builder;
mod clock;
mod date;
mod error;
mod generator;
mod id;
mod layout;
mod lease;
pub mod store;
mod sys;
mod word;

pub use builder::{BuildError, BuildErrorKind, GeneratorBuilder};
pub use clock::{Clock, ManualClock};
pub use error::Error;
pub use generator::{Batch, Generator, LocalGenerator, Status, Wait};
#[cfg(feature = "serde")]
pub use id::serde::as_number;
pub use id::{Encoded, Encoding, Id, ParseEncodingError, ParseIdError, ParseIdErrorKind, SignError};
pub use layout::{Decoded, Layout, LayoutBuilder, LayoutError};
pub use store::{FileStore, Store};
#[cfg(floeid_loom)]
pub use sys::model;
