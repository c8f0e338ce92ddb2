//! A fork while another thread is measuring the CPU's counter, which happens once in a process and holds a lock.
//!
//! No sleep could be sure to hit that moment. So this program has its own `clock_gettime`, which holds the measuring thread
//! still in the middle of its work.
#![cfg(target_os = "linux")]

use std::cell::{Cell, RefCell};
use std::sync::mpsc;

use floeid::Generator;

/// Measuring reads the monotonic clock hundreds of times. Nothing else in `Generator::new` comes near this many.
const READS_BEFORE_THE_PAUSE: u32 = 50;

thread_local! {
    static READS: Cell<u32> = const { Cell::new(0) };
    static PAUSE: RefCell<Option<Box<dyn FnOnce()>>> = const { RefCell::new(None) };
}

// SAFETY: this takes the place of libc's function of the same name, and has its signature and its effect.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> libc::c_int {
    READS.set(READS.get() + u32::from(clock == libc::CLOCK_MONOTONIC));
    if READS.get() == READS_BEFORE_THE_PAUSE
        && let Ok(Some(pause)) = PAUSE.try_with(RefCell::take)
    {
        pause();
    }
    // SAFETY: the caller has given a `timespec` to write to.
    unsafe { libc::syscall(libc::SYS_clock_gettime, clock, time) as libc::c_int }
}

/// Whether the counter is one that gets measured. Elsewhere the monotonic clock stands in for it, and no lock is held long.
fn has_a_counter() -> bool {
    let before = READS.get();
    quanta::Clock::new().raw();
    READS.get() == before
}

#[test]
fn a_fork_during_calibration_does_not_hang_the_child() {
    let (tell_paused, paused) = mpsc::channel();
    let (resume, resumed) = mpsc::channel::<()>();
    let measuring = std::thread::spawn(move || {
        PAUSE.set(Some(Box::new(move || {
            tell_paused.send(()).unwrap();
            let _ = resumed.recv();
        })));
        let ids = Generator::new(1).unwrap();
        PAUSE.take();
        ids
    });
    if paused.recv().is_err() {
        assert!(!has_a_counter(), "the counter was measured, and the test missed it");
        return eprintln!("skipped: this machine has no cycle counter to measure");
    }

    // SAFETY: the child only builds a generator, and exits without unwinding into the harness. The alarm ends a hang.
    let status = unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(20);
            let has_an_id = Generator::new(2).is_ok_and(|ids| ids.next_id().is_ok());
            libc::_exit((!has_an_id).into());
        }
        let mut status = -1;
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
        status
    };
    assert!(!libc::WIFSIGNALED(status), "the child hung");
    assert_eq!(status, 0, "the child got no ID");

    drop(resume);
    assert!(measuring.join().unwrap().next_id().is_ok());
}
