//! Runs the *writer*, the thread that prints IDs, while the main thread handles signals and the progress bar.
//!
//! The writer can't do that itself, because it can block on a full pipe for ever.

use std::io::{self, IsTerminal};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use floeid::Generator;
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::failure;

const POLL: Duration = Duration::from_millis(50);
/// A run is long, and gets a progress bar, once it has lasted this long.
const LONG_RUN: Duration = Duration::from_millis(500);
/// How long the writer gets to finish after a signal. If it needs longer, it is blocked on a pipe. The process can then
/// end safely, since a pipe takes each of its writes whole or not at all.
const GRACE: Duration = Duration::from_millis(500);

/// What the two threads share. Both atomics are Relaxed: each is a lone number that publishes nothing else.
#[derive(Default)]
pub struct Run {
    /// Set by the writer, and closed by the supervisor however the run ends.
    pub generator: OnceLock<Generator>,
    written: AtomicU64,
    /// The number of the signal that has come, or 0.
    signal: Arc<AtomicUsize>,
}

impl Run {
    pub fn count_written(&self, count: u64) {
        self.written.fetch_add(count, Relaxed);
    }

    pub fn is_interrupted(&self) -> bool {
        self.signal.load(Relaxed) != 0
    }
}

/// Runs `write` to its end or to a signal, then releases the node. After a signal the process dies of that signal.
pub fn supervise(total: u64, write: impl FnOnce(&Run) -> anyhow::Result<()> + Send + 'static) -> anyhow::Result<()> {
    let run = Arc::new(Run::default());
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, Arc::clone(&run.signal), signal as usize)?;
    }
    let (report, outcome) = mpsc::channel();
    let shared = Arc::clone(&run);
    thread::Builder::new().spawn(move || report.send(write(&shared))).context("can't start a thread")?;

    let start = Instant::now();
    let mut bar = None;
    let result = loop {
        let interrupted = run.is_interrupted();
        match outcome.recv_timeout(if interrupted { GRACE } else { POLL }) {
            Ok(result) => break result,
            Err(RecvTimeoutError::Disconnected) => break Err(anyhow!("the thread that writes IDs has died")),
            Err(RecvTimeoutError::Timeout) if interrupted => break Ok(()),
            Err(RecvTimeoutError::Timeout) if start.elapsed() < LONG_RUN => {}
            Err(RecvTimeoutError::Timeout) => {
                let written = run.written.load(Relaxed);
                bar.get_or_insert_with(|| progress_bar(total, written)).set_position(written);
            }
        }
    };
    if let Some(bar) = bar {
        bar.finish_and_clear();
    }
    // A failed release is only a warning: the IDs that were printed are unique either way.
    if let Some(Err(error)) = run.generator.get().map(Generator::close) {
        failure::tell(format_args!("warning: the node stays taken until its lease ends: {error}"));
    }
    if run.is_interrupted() {
        signal_hook::low_level::emulate_default_handler(run.signal.load(Relaxed) as i32)?;
    }
    result
}

/// The bar is drawn on stderr, if that is a terminal. It is hidden if the IDs go to a terminal too.
fn progress_bar(total: u64, written: u64) -> ProgressBar {
    if io::stdout().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} IDs, {eta} left");
    let bar = ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_position(written);
    // What was written before the bar existed says nothing about the rate.
    bar.reset_eta();
    bar
}
