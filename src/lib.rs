//! A lock-free Snowflake ID generator that never repeats an ID.

mod date;
mod id;
mod layout;
pub mod store;

#[cfg(feature = "serde")]
pub use id::serde::as_number;
pub use id::{Encoded, Encoding, Id, ParseEncodingError, ParseIdError, ParseIdErrorKind, SignError};
pub use layout::{Decoded, Layout, LayoutBuilder, LayoutError};
pub use store::Store;
