//! Lines a second through the real binary: `cargo bench -p floeid-cli --bench throughput`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

const LINES: usize = 10_000_000;
const ROUNDS: usize = 3;

fn floeid(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_floeid"));
    command.env_clear().args(line.split(' '));
    command
}

/// Millions of lines a second, from the process's start to its end, into a pipe whose reader counts them.
fn rate(command: &mut Command) -> f64 {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
    let lines = std::iter::from_fn(|| (output.skip_until(b'\n').unwrap() > 0).then_some(())).count();
    assert!(child.wait().unwrap().success() && lines == LINES);
    LINES as f64 / start.elapsed().as_secs_f64() / 1e6
}

fn report(name: &str, mut rates: Vec<f64>, target: f64) {
    rates.sort_by(f64::total_cmp);
    let median = rates[ROUNDS / 2];
    let verdict = if median >= target { "met" } else { "MISSED" };
    println!("{name:24}{median:>8.3}{target:>8.3}{:>7.2}  {verdict}", median / target);
}

fn main() {
    let generate = format!("gen -n {LINES} --node 1");
    let list = tempfile::NamedTempFile::new().unwrap();
    // Twitter's epoch gives IDs of the full 19 digits.
    assert!(floeid(&format!("{generate} --layout twitter")).stdout(list.reopen().unwrap()).status().unwrap().success());

    let decode = || rate(floeid("decode --json --layout twitter").stdin(File::open(&list).unwrap()));
    let (decoded, generated) = (0..ROUNDS).map(|_| (decode(), rate(&mut floeid(&generate)))).unzip();
    println!("{:24}{:>8}{:>8}{:>7}", "million lines a second", "median", "target", "ratio");
    report("decode --json", decoded, 1.0);
    report("gen (99% of its cap)", generated, 0.99 * 4.096);
}
