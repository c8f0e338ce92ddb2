//! Tracks how much of the input `audit` or `backfill` has read. A long run shows a bar, if stderr is a terminal.

use std::fmt::Display;
use std::io::{self, Read};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::failure;

const LONG_RUN: Duration = Duration::from_millis(500);

pub struct Progress(ProgressBar);

impl Progress {
    /// One pass over the input. `size` is in bytes, and `None` for a pipe.
    pub fn of_pass(task: &'static str, size: Option<u64>) -> Self {
        let bar = ProgressBar::with_draw_target(size, ProgressDrawTarget::hidden());
        let template = if size.is_some() { "{msg} {wide_bar} {percent}%, {eta} left" } else { "{msg}: {bytes}" };
        Self(bar.with_message(task).with_style(style(template)).with_finish(ProgressFinish::AndClear))
    }

    /// Wraps the input so that reading it advances the bar.
    pub fn counting(&self, input: impl Read) -> impl Read {
        Counted { input, progress: self }
    }

    /// How much of a file has been read, from 0 to 1.
    pub fn fraction(&self) -> Option<f64> {
        self.0.length().map(|size| self.0.position() as f64 / size as f64)
    }

    /// Starts the bar again for the second half of an audit, where it counts IDs instead of bytes.
    pub fn begin_comparing(&self, ids: u64) {
        self.0.set_position(0);
        self.0.set_length(ids);
        self.0.set_style(style("comparing {wide_bar} {percent}%"));
    }

    pub fn set(&self, done: u64) {
        self.0.set_position(done);
        // The bar appears only once the run has turned out long.
        if self.0.is_hidden() && self.0.elapsed() >= LONG_RUN {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    /// Writes a line to stderr, above the bar.
    pub fn tell(&self, message: impl Display) {
        self.0.suspend(|| failure::tell(message));
    }
}

struct Counted<'a, R> {
    input: R,
    progress: &'a Progress,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        self.progress.set(self.progress.0.position() + len as u64);
        Ok(len)
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
