//! Dense, rising IDs for each business tag, from Meituan Leaf's `leaf_alloc` table.
//!
//! A process takes a segment of numbers from the tag's row, serves it from memory, and fetches the next one in the
//! background. Any number of processes, Leaf's among them, can share a row. Start at [`Segments`].

mod background;
mod batch;
mod buffer;
mod directory;
mod error;
mod failover_gap;
mod fetcher;
mod leaf_alloc;
mod row;
mod segments;
mod statements;
mod status;
mod step;
mod supply;
mod tag;

pub use batch::Batch;
pub use error::{Error, ErrorKind};
pub use row::Row;
pub use segments::Segments;
pub use status::Status;
pub use tag::Tag;
