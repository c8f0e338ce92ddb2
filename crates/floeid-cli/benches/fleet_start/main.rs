//! A whole fleet starting in the same instant: `scripts/servers run -- cargo bench -p floeid-cli --bench fleet_start`.

mod processes;
mod requests;
#[path = "../../../floeid-cluster/tests/support/mod.rs"]
mod support;

fn main() {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if std::env::args().any(|argument| argument == "--bench") {
        rlimit::increase_nofile_limit(16_384).expect("enough files for a fleet");
        processes::report();
        requests::report();
    }
}
