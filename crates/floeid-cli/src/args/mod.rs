//! Flags that several commands share.

mod layout;
pub mod values;

pub use layout::LayoutArgs;
