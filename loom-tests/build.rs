//! Sets the cfg for this package alone: a global `--cfg loom` would reach tokio, a feature would reach users.

fn main() {
    println!("cargo::rustc-cfg=floeid_loom");
    println!("cargo::rerun-if-changed=build.rs");
}
