//! How far a run is. A long one shows that as a bar on stderr, if that is a terminal.

use std::fmt::Display;
use std::io::Read;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::failure;

const LONG_RUN: Duration = Duration::from_millis(500);

pub struct Progress(ProgressBar);

impl Progress {
    /// `size` is in bytes, and `None` for a pipe.
    pub fn of_reading(size: Option<u64>) -> Self {
        let bar = ProgressBar::with_draw_target(size, ProgressDrawTarget::hidden());
        let template = if size.is_some() { "reading {wide_bar} {percent}%, {eta} left" } else { "reading: {bytes}" };
        Self(bar.with_style(style(template)).with_finish(ProgressFinish::AndClear))
    }

    pub fn counting(&self, input: impl Read) -> impl Read {
        self.0.wrap_read(input)
    }

    /// How much of a file has been read, from 0 to 1.
    pub fn fraction(&self) -> Option<f64> {
        self.0.length().map(|size| self.0.position() as f64 / size as f64)
    }

    pub fn begin_comparing(&self, ids: u64) {
        self.0.set_position(0);
        self.0.set_length(ids);
        self.0.set_style(style("comparing {wide_bar} {percent}%"));
    }

    pub fn set(&self, done: u64) {
        self.0.set_position(done);
        self.show();
    }

    /// Lets the bar appear, once the run has turned out long.
    pub fn show(&self) {
        if self.0.is_hidden() && self.0.elapsed() >= LONG_RUN {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    /// Writes a line to stderr, above the bar.
    pub fn tell(&self, message: impl Display) {
        self.0.suspend(|| failure::tell(message));
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
