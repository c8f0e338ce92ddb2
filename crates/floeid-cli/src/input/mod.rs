//! Input as people have it: lists, tables, JSON and logs. `decode`, `audit` and `backfill` all read through this.

mod cells;
mod doubt;
mod find;
mod id_column;
mod json;
mod lines;
mod list;
mod loose;
mod opening;
mod reader;
pub mod table;

pub use doubt::{Doubt, Judge, may_be_rounded};
pub use lines::{Line, Lines, MAX_LINE, without_utf16};
pub use list::{Item, quote};
pub use reader::{InputArgs, Reader, Sink, is_only_ids};
