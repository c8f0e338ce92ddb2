//! Flags that several commands share.

mod generator;
mod layout;
mod store;
pub mod values;

pub use generator::{GeneratorArgs, build_failure};
pub use layout::LayoutArgs;
pub use store::{StoreArgs, store_failure};
