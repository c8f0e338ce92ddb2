//! Pipes, signals, terminals and memory.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use crate::sandbox::{Sandbox, finish};

/// This takes about 25 seconds. That is longer than any test reads, but a run that a failed test leaves behind ends.
const LONG_RUN: &str = "gen -n 100000000";

fn signal(child: &Child, signal: i32) {
    // SAFETY: `kill` takes no pointer, and the child has not been reaped, so the pid is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Nothing reads the child's output, so it soon blocks.
fn blocked_on_a_full_pipe(sandbox: &Sandbox, line: &str) -> Child {
    let child = sandbox.command(line).spawn().unwrap();
    let mut last = 0;
    wait_until("the pipe is full", || {
        let mut waiting: libc::c_int = 0;
        let pipe = std::os::fd::AsRawFd::as_raw_fd(child.stdout.as_ref().unwrap());
        // SAFETY: FIONREAD writes one int, and the pipe is open.
        unsafe { libc::ioctl(pipe, libc::FIONREAD, &mut waiting) };
        waiting > 0 && std::mem::replace(&mut last, waiting) == waiting
    });
    child
}

fn assert_whole_rising_lines(bytes: &[u8]) {
    let text = str::from_utf8(bytes).unwrap();
    assert!(text.ends_with('\n'));
    assert!(text.lines().map(|line| line.parse::<u64>().unwrap()).is_sorted_by(|a, b| a < b));
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

fn holds_a_node(sandbox: &Sandbox) -> bool {
    sandbox.run("nodes").table().contains("held")
}

fn peak_megabytes(child: &Child) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).unwrap().parse::<u64>().unwrap() / 1024
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let sandbox = Sandbox::new();
    let lines =
        [LONG_RUN, "gen --kind uuid4", "nodes --json", "decode 1", "decode", "range 0 2027-01-01", "layouts", "--help"];
    for line in lines.into_iter().chain(["completions bash"]) {
        finish(sandbox.command(line).stdout(closed_pipe()), b"1\n").clean();
    }
    assert!(!holds_a_node(&sandbox));
    assert_eq!(finish(sandbox.command("decode x").stderr(closed_pipe()), b"").status, Some(1));
}

#[test]
fn a_signal_releases_the_node_even_on_a_full_pipe() {
    for number in [libc::SIGINT, libc::SIGTERM] {
        let sandbox = Sandbox::new();
        let mut child = blocked_on_a_full_pipe(&sandbox, LONG_RUN);
        let listing = sandbox.run("nodes");
        assert!(listing.table().contains("held") && listing.stdout.ends_with(&format!(" {}\n", child.id())));

        signal(&child, number);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert!(!holds_a_node(&sandbox));
        let output = child.wait_with_output().unwrap();
        assert_whole_rising_lines(&output.stdout);
        assert_eq!(output.stderr, b"");
    }
}

#[test]
fn a_signal_leaves_whole_lines_in_a_file() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("ids.txt");
    let mut child = sandbox.command(LONG_RUN).stdout(File::create(&path).unwrap()).spawn().unwrap();
    wait_until("IDs are written", || fs::metadata(&path).unwrap().len() > 0);
    signal(&child, libc::SIGTERM);
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_whole_rising_lines(&fs::read(&path).unwrap());
    assert!(!holds_a_node(&sandbox));
}

#[test]
fn a_kill_leaves_whole_lines_in_a_pipe_and_a_lease_that_expires() {
    let sandbox = Sandbox::new();
    let mut child = blocked_on_a_full_pipe(&sandbox, &format!("{LONG_RUN} --lease 1s"));
    child.kill().unwrap();
    assert_whole_rising_lines(&child.wait_with_output().unwrap().stdout);
    wait_until("the lease expires", || sandbox.run("nodes").table().contains("expired"));
}

#[test]
fn a_file_that_cannot_grow_ends_on_a_whole_line() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("ids.txt");
    let mut command = sandbox.command("gen -n 100000 --node 1");
    // SAFETY: both calls are async-signal-safe, and the limit outlives its call.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 10_007, rlim_max: 10_007 });
            Ok(())
        })
    };
    finish(command.stdout(File::create(&path).unwrap()), b"").assert_refused(1, "can't write the output");
    assert_whole_rising_lines(&fs::read(&path).unwrap());
}

#[test]
fn a_stall_past_the_lease_is_no_error() {
    for suspend in [false, true] {
        let sandbox = Sandbox::new();
        let child = blocked_on_a_full_pipe(&sandbox, "gen -n 50000 --lease 500ms");
        if suspend {
            signal(&child, libc::SIGSTOP);
        }
        thread::sleep(Duration::from_millis(1200));
        signal(&child, libc::SIGCONT);
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_whole_rising_lines(&output.stdout);
        assert_eq!(output.stdout.lines().count(), 50_000);
    }
}

#[test]
fn a_long_redirected_run_shows_progress_on_a_terminal() {
    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: `openpty` writes two new descriptors, which the files then own.
    let (screen, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut terminal, ptr::null_mut(), ptr::null(), ptr::null()), 0);
        (File::from_raw_fd(screen), File::from_raw_fd(terminal))
    };
    let sandbox = Sandbox::new();
    let mut child =
        sandbox.command(LONG_RUN).env("TERM", "xterm").stdout(Stdio::null()).stderr(terminal).spawn().unwrap();
    let mut shown = BufReader::new(screen).split(b'\r').map_while(Result::ok);
    let seen = shown.any(|line| String::from_utf8_lossy(&line).contains(" of 100,000,000 IDs"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(seen);
}

#[test]
fn memory_does_not_grow_with_the_number_of_lines() {
    let sandbox = Sandbox::new();
    let mut generate = sandbox.command(LONG_RUN).spawn().unwrap();
    let mut ids = generate.stdout.take().unwrap();
    let mut after = |megabytes: u64| {
        io::copy(&mut (&mut ids).take(megabytes << 20), &mut io::sink()).unwrap();
        peak_megabytes(&generate)
    };
    assert!(after(1) + 2 >= after(10));
    drop(ids);
    generate.wait().unwrap();

    let mut decode = sandbox.command("decode --json").stdout(Stdio::null()).spawn().unwrap();
    let mut list = decode.stdin.take().unwrap();
    let mut after = |text: &str, times: usize| {
        list.write_all(text.repeat(times).as_bytes()).unwrap();
        peak_megabytes(&decode)
    };
    let early = after("1228393702244134912\n", 10_000);
    assert!(early + 2 >= after("1228393702244134912\n", 200_000));
    assert!(early + 4 >= after("1", 10 << 20), "one endless line");
    drop(list);
    decode.wait().unwrap();
}
