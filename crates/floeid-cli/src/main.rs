//! The `floeid` command.

fn main() {}
