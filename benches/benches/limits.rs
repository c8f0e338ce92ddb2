//! Rate and CPU use at the layout's cap, the latency of single calls, a borrowed burst, and an idle ticker:
//! `cargo bench -p floeid-benches --bench limits`.

use std::hint::black_box;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{available_parallelism, sleep};
use std::time::{Duration, Instant};

use floeid::{Clock, FileStore, Generator, Layout, Wait};
use floeid_benches::{on_threads, percentile, uncapped, verdict};

const CAP_PER_SECOND: usize = 4_096_000;

fn main() {
    at_the_cap();
    a_generator_for_each_core();
    latency();
    borrowing();
    idle_ticker();
}

fn issue(ids: &Generator, count: usize) {
    for _ in 0..count {
        black_box(ids.next_id().unwrap());
    }
}

/// The seconds that `work` takes, and the share of one core that the process uses meanwhile.
fn measure(work: impl FnOnce()) -> (f64, f64) {
    let cpu = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call writes only to `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    let (start, cpu_before) = (Instant::now(), cpu());
    work();
    let seconds = start.elapsed().as_secs_f64();
    (seconds, (cpu() - cpu_before) / seconds)
}

/// The medians of what [`measure`] gives for five runs of `work`, each on this many threads.
fn median_of_five(threads: usize, work: impl Fn() + Sync) -> (f64, f64) {
    let run = |_| measure(|| drop(on_threads(threads, &work)));
    let (mut seconds, mut cpu): (Vec<_>, Vec<_>) = (0..5).map(run).unzip();
    (percentile(&mut seconds, 0.5), percentile(&mut cpu, 0.5))
}

/// Asks for one second's worth of IDs as fast as possible, to see how close to the cap each way of waiting gets.
fn at_the_cap() {
    println!(
        "| 12 sequence bits | threads | of 4,096,000 a second | of a core | target | |\n|---|--:|--:|--:|---|---|"
    );
    for (wait, threads) in [(Wait::Spin, 1), (Wait::Spin, 8), (Wait::Sleep, 1)] {
        let ids = Generator::builder().node(1).wait(wait).build().unwrap();
        let (seconds, cores_used) = median_of_five(threads, || issue(&ids, CAP_PER_SECOND / threads));
        let rate = 100.0 / seconds;
        let cpu = 100.0 * cores_used;
        let (target, met) = match wait {
            Wait::Sleep => ("99% on 10% of a core", rate >= 99.0 && cpu <= 10.0),
            _ => ("99%", rate >= 99.0),
        };
        println!("| `Wait::{wait:?}` | {threads} | {rate:.1}% | {cpu:.1}% | {target} | {} |", verdict(met));
    }
}

/// Compares one shared generator with one for each thread. The cap holds for each node, so more nodes give more IDs.
fn a_generator_for_each_core() {
    let folder = tempfile::tempdir().unwrap();
    let cores = available_parallelism().unwrap().get();
    println!("\n| default layout, leased | threads | million IDs a second | of a core |\n|---|--:|--:|--:|");
    let lease = || Generator::builder().store(FileStore::new(&folder)).wait(Wait::Sleep).build().unwrap();
    for (label, threads, generators) in [("shared", cores, 1), ("one each", cores, cores), ("one each", 8, 8)] {
        let all = Vec::from_iter((0..generators).map(|_| lease()));
        let turn = AtomicUsize::new(0);
        let each = CAP_PER_SECOND * generators / threads;
        let (seconds, cores_used) = median_of_five(threads, || {
            // Relaxed is enough, as `turn` only gives each thread the next generator.
            let ids = &all[turn.fetch_add(1, Relaxed) % generators];
            issue(ids, each);
        });
        let rate = (each * threads) as f64 / seconds / 1e6;
        println!("| {label} | {threads} | {rate:.2} | {:.0}% |", 100.0 * cores_used);
    }
}

/// Times each call for a second. The last column is the slowest thread's number of calls, against an even share.
fn latency() {
    println!("\n| ns per call, timer included | p50 | p99 | p99.9 | slowest thread's share |\n|---|--:|--:|--:|--:|");
    let timer = quanta::Clock::new();
    let row = |label: &str, threads: usize, call: &(dyn Fn() + Sync)| {
        let end = Instant::now() + Duration::from_secs(1);
        let each = on_threads(threads, || {
            let mut samples = Vec::with_capacity(1 << 24);
            // The OS's clock is read only at every 64th call, so that it hardly disturbs the calls.
            while !samples.len().is_multiple_of(64) || Instant::now() < end {
                let start = timer.raw();
                call();
                samples.push(timer.delta_as_nanos(start, timer.raw()) as f64);
            }
            samples
        });
        let fewest = each.iter().map(Vec::len).min().unwrap();
        let mut all = each.concat();
        let [p50, p99, p999] = [0.5, 0.99, 0.999].map(|share| percentile(&mut all, share));
        let share = 100.0 * (fewest * threads) as f64 / all.len() as f64;
        println!("| {label} | {p50} | {p99} | {p999} | {share:.0}% |");
    };
    row("the timer alone", 1, &|| ());
    for (name, clock) in [("default clock", Clock::system()), ("ticker", Clock::ticker())] {
        let ids = uncapped().node(1).clock(clock).build().unwrap();
        for threads in [1, 2, 8] {
            row(&format!("{name}, {threads} busy"), threads, &|| issue(&ids, 1));
        }
    }
}

/// Issues 600 seconds' worth of IDs at once, from a generator that may borrow that much, and from one that has no cap.
fn borrowing() {
    const BURST: usize = 600 * 8192;
    let layout = Layout::UID_GENERATOR.with_epoch_millis(Layout::DEFAULT.epoch_millis()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let uncapped_ids = uncapped().node(1).build().unwrap();
    let round = |_| {
        let builder = Generator::builder().layout(layout).store(FileStore::new(&folder));
        let ids = builder.borrow(Duration::from_secs(600)).lease(Duration::from_secs(900)).build().unwrap();
        let (borrowing_seconds, _) = measure(|| issue(&ids, BURST));
        let (uncapped_seconds, _) = measure(|| issue(&uncapped_ids, BURST));
        (BURST as f64 / borrowing_seconds / 1e6, borrowing_seconds / uncapped_seconds)
    };
    let (mut rates, mut ratios): (Vec<_>, Vec<_>) = (0..21).map(round).unzip();
    let (rate, ratio) = (percentile(&mut rates, 0.5), percentile(&mut ratios, 0.5));
    println!("\nA borrowed burst on 1 s ticks: {rate:.0} million IDs a second, {ratio:.2} times the uncapped cost.");
}

fn idle_ticker() {
    let ids = uncapped().node(1).clock(Clock::ticker()).build().unwrap();
    issue(&ids, 1);
    let cpu_percent = |millis| 100.0 * measure(|| sleep(Duration::from_millis(millis))).1;
    // The ticker parks after 100 to 200 ms without a call.
    let awake = cpu_percent(80);
    sleep(Duration::from_millis(200));
    let parked = cpu_percent(2000);
    println!("The ticker's CPU: {awake:.2}% of a core while awake, {parked:.3}% once parked.");
}
