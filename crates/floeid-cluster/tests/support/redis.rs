//! Commands for a Redis server, past the store.

use std::process::Command;

/// What `redis-cli` prints. It must be no error.
#[track_caller]
pub fn tell_redis(url: &str, command: &[&str]) -> String {
    let output = Command::new("redis-cli").args(["-e", "--no-auth-warning", "-u", url]).args(command).output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
