//! Where the reader delivers its results. `decode` prints them, and `audit` collects them.

use super::list::Item;

/// Receives what a [`Reader`](super::Reader) makes of its input. Lines are numbered from 1.
pub trait Sink {
    /// An ID or a UUID was found in the line, row or JSON document that starts on `line`.
    fn item(&mut self, line: u64, item: Item);
    /// Something on `line` can't be read.
    fn fault(&mut self, line: u64, message: &str);
    /// The reader has assumed or skipped something that the user may want to check.
    fn remark(&mut self, message: &str);
    /// Everything that has arrived is delivered, and the next read may block. An error ends the reading.
    fn caught_up(&mut self) -> anyhow::Result<()>;
}
