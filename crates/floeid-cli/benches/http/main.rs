//! `floeid serve` under wrk on loopback, beside an axum route that returns a constant.
//!
//! `cargo bench -p floeid-cli --bench http`. Needs Linux and wrk.

mod servers;
mod wrk;

use std::time::Duration;

use servers::Server;
use wrk::Load;

const ROUNDS: usize = 7;
const CONNECTIONS: u32 = 64;
const RUN: Duration = Duration::from_secs(1);
const SINGLE_ID_ROUTES: [&str; 4] =
    ["/api/snowflake/get/key", "/api/segment/get/orders", "/v1/ids", "/v1/segments/orders"];

/// The default layout's cap in IDs a second: 4,096 in each millisecond.
const CAP: f64 = 4_096_000.0;

fn main() {
    if std::env::args().any(|argument| argument == servers::CONSTANT) {
        return servers::serve_constant();
    }
    // `cargo test --all-targets` runs this too, unoptimised and without `--bench`.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    rlimit::increase_nofile_limit(4096).expect("enough files for wrk");
    let folder = tempfile::tempdir().expect("a temporary folder");
    let (constant, floeid) = (Server::constant(), Server::floeid(folder.path()));
    single_ids(&constant, &floeid);
    batches(&floeid);
    single_ids_among_batches(&floeid);
    drop((constant, floeid));
    memory(&Server::floeid(tempfile::tempdir_in(&folder).expect("a temporary folder").path()));
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// wrk shares the cores with the server and can be the limit, so the server's CPU time for a request is shown too.
fn single_ids(constant: &Server, floeid: &Server) {
    let routes: Vec<_> =
        [(constant, "/constant")].into_iter().chain(SINGLE_ID_ROUTES.map(|path| (floeid, path))).collect();
    let round = |_| routes.iter().map(|(server, path)| wrk::run(server, path, CONNECTIONS, RUN)).collect();
    let rounds: Vec<Vec<Load>> = (0..ROUNDS).map(round).collect();
    println!("Medians of {ROUNDS} interleaved rounds, {CONNECTIONS} connections");
    println!("{:<24} requests/s  p99.9 ms  CPU us/request  of constant  target", "route");
    let constant_rate = median(rounds.iter().map(|round| round[0].rate));
    for (index, (_, path)) in routes.iter().enumerate() {
        let of = |figure: fn(&Load) -> f64| median(rounds.iter().map(|round| figure(&round[index])));
        let (rate, tail, cpu) = (of(|load| load.rate), of(|load| load.p999_millis), of(|load| load.cpu_micros));
        let ratio = 100.0 * rate / constant_rate;
        let target = if index == 0 { "-" } else { ">= 90%" };
        println!("{path:<24} {rate:>10.0} {tail:>9.2} {cpu:>15.2} {ratio:>11.1}% {target:>7}");
    }
}

fn batches(floeid: &Server) {
    let rate = |path| 1000.0 * median((0..3).map(|_| wrk::run(floeid, path, 16, 2 * RUN).rate));
    let snowflakes = rate("/v1/ids?count=1000");
    let share = 100.0 * snowflakes / CAP;
    println!("\ncount=1000, 16 connections");
    println!("/v1/ids              {snowflakes:>10.0} IDs/s, {share:.1}% of the layout's cap (target >= 90%)");
    println!("/v1/segments/orders  {:>10.0} IDs/s", rate("/v1/segments/orders?count=1000"));
}

fn single_ids_among_batches(floeid: &Server) {
    println!("\nSingle IDs on 4 connections, while others ask for count=10000");
    println!("batch connections  batch IDs/s  single requests/s  p99 ms (target: under 20)");
    for connections in [16, 200] {
        let (batches, singles) = std::thread::scope(|scope| {
            let batches = scope.spawn(|| wrk::run(floeid, "/v1/ids?count=10000", connections, 6 * RUN));
            std::thread::sleep(RUN);
            let singles = wrk::run(floeid, "/v1/ids", 4, 4 * RUN);
            (batches.join().expect("wrk runs"), singles)
        });
        println!(
            "{connections:>17} {:>12.0} {:>18.0} {:>7.2}",
            10_000.0 * batches.rate,
            singles.rate,
            singles.p99_millis
        );
    }
}

fn memory(floeid: &Server) {
    println!("\nPeak resident memory of a new server (target: under 30 MB, and flat)");
    println!("connections  requests so far     MB");
    let mut requests = 0;
    for (connections, seconds) in [(CONNECTIONS, 1), (CONNECTIONS, 9), (1000, 1), (1000, 9)] {
        requests += wrk::run(floeid, "/v1/segments/orders", connections, seconds * RUN).requests;
        println!("{connections:>11} {requests:>16} {:>6.1}", floeid.peak_megabytes());
    }
}
