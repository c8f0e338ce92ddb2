//! The cost of a call against how often it is made: `cargo bench -p floeid-benches --bench rates`.
//!
//! Each call is timed alone, and the stopwatch's own time is subtracted. Add `-- ticks`, `-- collisions` or `-- sweep`
//! for one table.

use std::hint::spin_loop;
use std::thread::{available_parallelism, sleep};
use std::time::{Duration, Instant};

use floeid_benches::{Contender, Samples, Stopwatch, THREADS, Work, contenders_named, on_threads, verdict};

const SWEPT: [&str; 7] =
    ["floeid", "floeid ticker", "floeid OS clock", "ferroid", "snowflake_me", "uuid v7", "Mutex + SystemTime"];

/// Calls a second of all threads together, for each contender, and for how many seconds. `None` is flat out.
const RATES: [(&str, Option<u32>, u64); 4] =
    [("100", Some(100), 30), ("10,000", Some(10_000), 6), ("1,000,000", Some(1_000_000), 4), ("flat out", None, 1)];

/// Under this time between one contender's calls, there is no room for the others' calls in between.
const ROOM_FOR_ALL: Duration = Duration::from_micros(50);
const CALLS_IN_A_ROW: usize = 5000;

fn main() {
    let chosen = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let tables = [("ticks", ticks as fn(&Stopwatch)), ("collisions", collisions), ("sweep", sweep)];
    for (name, table) in tables {
        if chosen.as_deref().is_none_or(|chosen| chosen == name) {
            table(&Stopwatch::default());
        }
    }
}

/// The median and p99.9 in nanoseconds of each contender but the last, which is the stopwatch alone.
fn measure(
    contenders: &[Contender],
    stopwatch: &Stopwatch,
    (threads, seconds, calls_in_a_row): (usize, u64, usize),
    between_calls: impl Fn(&mut Work) + Sync,
) -> Vec<(f64, f64)> {
    let start = Instant::now();
    let each_thread = on_threads(threads, || {
        let mut turns = Vec::from_iter(contenders.iter().map(Contender::caller).enumerate());
        let (mut work, mut samples) = (Work::default(), vec![Samples::default(); contenders.len()]);
        while start.elapsed().as_secs() < seconds {
            let callers = if calls_in_a_row > 1 {
                // All threads are on one contender at a time, or they would never meet.
                let index = (start.elapsed().as_millis() / 50) as usize % contenders.len();
                &mut turns[index..=index]
            } else {
                // Whoever follows a contender that read the OS's clock finds that code warm, so the order varies.
                fastrand::shuffle(&mut turns);
                &mut turns[..]
            };
            for (index, call) in callers {
                for _ in 0..calls_in_a_row {
                    between_calls(&mut work);
                    samples[*index].0.push(call(stopwatch));
                }
            }
        }
        samples
    });
    let merged = |index: usize| Samples(each_thread.iter().flat_map(|samples| &samples[index].0).copied().collect());
    let own = merged(contenders.len() - 1).median(stopwatch);
    let figures = |mut all: Samples| (all.median(stopwatch) - own, all.percentile(0.999, stopwatch) - own);
    (0..contenders.len() - 1).map(merged).map(figures).collect()
}

fn sweep(stopwatch: &Stopwatch) {
    let (contenders, cores) = (contenders_named(&SWEPT), available_parallelism().unwrap().get());
    for threads in THREADS {
        let columns = RATES.map(|(_, rate, seconds)| {
            let period = rate.map_or(Duration::ZERO, |rate| Duration::from_secs(threads.min(cores) as u64) / rate);
            let (calls_in_a_row, work_time) =
                if period < ROOM_FOR_ALL { (CALLS_IN_A_ROW, period) } else { (1, period / contenders.len() as u32) };
            measure(&contenders, stopwatch, (threads, seconds, calls_in_a_row), |work| work.run(work_time))
        });
        println!("\n| ns, median (p99.9), threads: {threads} | {} |", RATES.map(|rate| rate.0).join(" | "));
        println!("|---|--:|--:|--:|--:|");
        for (index, name) in SWEPT.iter().enumerate() {
            let cells = columns.each_ref().map(|column| format!("{:.0} ({:.0})", column[index].0, column[index].1));
            println!("| {name} | {} |", cells.join(" | "));
        }
    }
}

/// Every contender is called once in 1.2 ms or more, so each call starts a tick.
fn ticks(stopwatch: &Stopwatch) {
    const PERIOD: Duration = Duration::from_micros(1200);
    let names = ["floeid", "snowflake_me", "Mutex + SystemTime", "floeid ticker", "ferroid"];
    let contenders = contenders_named(&names);
    let states = [
        measure(&contenders, stopwatch, (1, 8, 1), |work| work.run(PERIOD / 2)),
        measure(&contenders, stopwatch, (1, 8, 1), |_| sleep(PERIOD)),
    ];
    println!(
        "\n| a call that starts a tick | on a busy core | just after a sleep | at most | |\n|---|--:|--:|--:|---|"
    );
    for (index, name) in names.iter().enumerate() {
        println!("| {name}, ns | {:.0} | {:.0} | | |", states[0][index].0, states[1][index].0);
    }
    for (ours, theirs, limit) in [(0, 1, 0.8), (0, 2, 1.5), (3, 4, 1.0)] {
        let [busy, slept] = states.each_ref().map(|costs| costs[ours].0 / costs[theirs].0);
        let outcome = verdict(busy.max(slept) <= limit);
        println!("| {} / {} | {busy:.2} | {slept:.2} | {limit:.1} | {outcome} |", names[ours], names[theirs]);
    }
}

/// Two threads each call once in 50 µs: in the same instant, so that one often loses its CAS, and half a period apart.
fn collisions(stopwatch: &Stopwatch) {
    const CALLS: u64 = 20_000;
    let period = (50_000.0 * stopwatch.frequency()) as u64;
    println!("\n| the slower of two calls, ns | p50 | p90 | p99 |\n|---|--:|--:|--:|");
    for contender in &contenders_named(&["floeid", "floeid ticker"])[..2] {
        for (case, offset) in [("apart", period / 2), ("together", 0)] {
            let (start, offsets) = (stopwatch.now() + 100 * period, std::sync::Mutex::new(vec![0, offset]));
            let each_thread = on_threads(2, || {
                let (mut call, start) = (contender.caller(), start + offsets.lock().unwrap().pop().unwrap());
                let call_on_time = |number| {
                    // Off by up to 100 counts, so that every way for the two calls to overlap comes up.
                    let due = start + number * period + fastrand::u64(..100);
                    while stopwatch.now() < due {
                        spin_loop();
                    }
                    call(stopwatch)
                };
                Vec::from_iter((0..CALLS).map(call_on_time))
            });
            let pairs = each_thread[0].iter().zip(&each_thread[1]);
            let mut slower = Samples(pairs.map(|(one, other)| *one.max(other)).collect());
            let [p50, p90, p99] = [0.5, 0.9, 0.99].map(|share| slower.percentile(share, stopwatch));
            println!("| {}, {case} | {p50:.0} | {p90:.0} | {p99:.0} |", contender.name);
        }
    }
}
