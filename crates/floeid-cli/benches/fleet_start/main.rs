//! A whole fleet starting in the same instant: `scripts/servers run -- cargo bench -p floeid-cli --bench fleet_start`.
//!
//! Add `-- postgres` or the like for one store.

mod processes;
mod requests;
#[path = "../../../floeid-cluster/tests/support/mod.rs"]
mod support;

fn chosen_backends() -> impl Iterator<Item = support::Backend> {
    let chosen = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    support::Backend::ALL.into_iter().filter(move |backend| format!("{backend:?}").to_lowercase().contains(&chosen))
}

fn main() {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if std::env::args().any(|argument| argument == "--bench") {
        rlimit::increase_nofile_limit(16_384).expect("enough files for a fleet");
        processes::report();
        requests::report();
    }
}
