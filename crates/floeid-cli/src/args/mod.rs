//! Flags that several commands share.

mod generator;
mod layout;
mod store;
pub mod values;

pub use generator::GeneratorArgs;
pub use layout::LayoutArgs;
pub use store::StoreArgs;
