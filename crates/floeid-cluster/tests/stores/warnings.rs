//! The warnings that this process has logged.

use std::io::{self, Write};
use std::sync::{Mutex, Once};

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `work`, and gives the warnings that mention `subject`. Other tests log at the same time.
pub fn warnings_about(subject: &str, work: impl FnOnce()) -> Vec<String> {
    static START: Once = Once::new();
    START.call_once(|| tracing_subscriber::fmt().with_max_level(tracing::Level::WARN).with_writer(|| Log).init());
    let start = LOG.lock().unwrap().len();
    work();
    let log = String::from_utf8_lossy(&LOG.lock().unwrap()[start..]).into_owned();
    log.lines().filter(|line| line.contains(subject)).map(str::to_owned).collect()
}
