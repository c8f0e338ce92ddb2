//! A lock-free Snowflake ID generator that never repeats an ID.

mod date;
mod id;
mod layout;
pub mod store;

pub use id::Id;
pub use layout::{Decoded, Layout, LayoutBuilder, LayoutError};
pub use store::Store;
