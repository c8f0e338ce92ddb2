//! One run of wrk.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use crate::servers::Server;

/// wrk's own report stops at the 99th percentile.
const REPORT: &str = r#"
function done(summary, latency)
  local e = summary.errors
  print("figures", summary.requests, summary.duration, latency:percentile(99), latency:percentile(99.9),
        e.connect + e.read + e.write + e.status + e.timeout)
end"#;

pub struct Load {
    pub requests: u64,
    pub rate: f64,
    pub p99_millis: f64,
    pub p999_millis: f64,
    pub cpu_micros: f64,
}

pub fn run(server: &Server, path: &str, connections: u32, time: Duration) -> Load {
    let mut script = tempfile::NamedTempFile::new().expect("a temporary file");
    script.write_all(REPORT.as_bytes()).expect("room for the script");
    let threads = std::thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 8));
    let cpu_before = server.cpu_micros();
    let output = Command::new("wrk")
        .args([format!("-t{threads}"), format!("-c{connections}"), format!("-d{}", time.as_secs())])
        .args(["-s".as_ref(), script.path()])
        .arg(format!("{}{path}", server.url))
        .output()
        .expect("wrk is installed");
    let text = String::from_utf8_lossy(&output.stdout);
    let figures = text.split_once("figures").map_or("", |(_, figures)| figures);
    let figures: Vec<f64> = figures.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let [requests, micros, p99_micros, p999_micros, 0.0] = figures[..] else {
        panic!("requests to {path} failed: {output:?}")
    };
    Load {
        requests: requests as u64,
        rate: requests / micros * 1e6,
        p99_millis: p99_micros / 1e3,
        p999_millis: p999_micros / 1e3,
        cpu_micros: (server.cpu_micros() - cpu_before) / requests,
    }
}
