//! The real lease logic under seeded schedules: several holders, arbitrary clocks, pauses, crashes, lost
//! acknowledgements and late writes. Every ID is checked.
//!
//! A schedule runs on one thread. Other steps run *inside* a holder's store calls, which is how it gets paused there.

use std::cell::RefCell;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::Lease;
use super::memory_store::MemoryStore;
use crate::store::{Record, Service, Store, StoreError, StoreErrorKind};
use crate::{Clock, Generator, Id, Layout, ManualClock};

const SCHEDULES: u64 = 10_000;
const STEPS: usize = 60;
const HOSTS: usize = 3;
const UNIT: u64 = 50;
/// Clocks stay within so few ticks that holders keep meeting each other's.
const SPAN: u64 = 14 * UNIT;

struct Host {
    time: ManualClock,
    process: Option<Process>,
}

struct Process {
    ids: Generator,
    /// Absent while the keeper is in a store call.
    lease: Option<Lease>,
    last_id: Option<Id>,
}

/// What the schedules got round to, so that the test can't pass by doing nothing.
#[derive(Debug, Default)]
struct Tally {
    ids: u64,
    switches: u64,
    lost_acknowledgements: u64,
    late_writes: u64,
}

#[derive(Default)]
struct World {
    seed: u64,
    rng: fastrand::Rng,
    layout: Layout,
    store: MemoryStore,
    in_flight: Vec<(Option<Record>, Record)>,
    hosts: Vec<Host>,
    issued: HashSet<Id>,
    depth: u32,
    tally: Tally,
}

thread_local!(static WORLD: RefCell<World> = RefCell::default());

fn world<T>(action: impl FnOnce(&mut World) -> T) -> T {
    WORLD.with_borrow_mut(action)
}

fn roll(sides: u64) -> u64 {
    world(|world| world.rng.u64(..sides))
}

#[test]
fn no_schedule_repeats_an_id() {
    for seed in 0..SCHEDULES {
        world(|world| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let fields = Layout::builder().node_bits(rng.u32(0..=1)).sequence_bits(rng.u32(0..=1));
            let layout = fields.epoch_millis(0).unit(Duration::from_millis(UNIT)).build().unwrap();
            let hosts = (0..HOSTS).map(|_| Host { time: ManualClock::new(rng.u64(..SPAN)), process: None }).collect();
            *world = World { seed, rng, layout, hosts, tally: std::mem::take(&mut world.tally), ..World::default() };
        });
        (0..STEPS).for_each(|_| step());
    }
    world(|World { tally, .. }| {
        println!("{SCHEDULES} schedules: {tally:?}");
        assert!(tally.ids > 5 * SCHEDULES, "{tally:?}");
        assert!(tally.switches.min(tally.lost_acknowledgements).min(tally.late_writes) > SCHEDULES / 50, "{tally:?}");
    });
}

fn step() {
    let host = roll(HOSTS as u64) as usize;
    let (time, running) = world(|world| (world.hosts[host].time.clone(), world.hosts[host].process.is_some()));
    match roll(16) {
        0..=2 => time.set(roll(SPAN)),
        3..=4 => time.advance(Duration::from_millis(roll(2 * UNIT))),
        5 => land_a_late_write(),
        _ if !running => start(host, &time),
        6..=8 => as_keeper(host, |lease| {
            let node = lease.word.node();
            if lease.keep().is_ok() && node.is_some_and(|node| lease.word.node() != Some(node)) {
                world(|world| world.tally.switches += 1);
            }
            true
        }),
        9 => as_keeper(host, |lease| {
            let _ = lease.release();
            false
        }),
        // A crash.
        10 => as_keeper(host, |_| false),
        _ => issue(host),
    }
}

fn start(host: usize, time: &ManualClock) {
    let (borrow, tolerance) = (Duration::from_millis(roll(2) * UNIT), Duration::from_millis(roll(2) * SPAN));
    let builder = Generator::builder().layout(world(|world| world.layout)).clock(Clock::manual(time));
    let builder = builder.store(FaultyStore).lease(Duration::from_millis(3 * UNIT + 1)).borrow(borrow);
    let (ids, lease) = builder.tolerance(tolerance).assemble().unwrap();
    world(|world| world.hosts[host].process = Some(Process { ids, lease, last_id: None }));
    as_keeper(host, |lease| lease.claim_first().is_ok());
}

/// Runs `action` unless the keeper is busy. The process ends if it returns false.
fn as_keeper(host: usize, action: impl FnOnce(&mut Lease) -> bool) {
    let Some(mut lease) = world(|world| world.hosts[host].process.as_mut()?.lease.take()) else { return };
    let lives = action(&mut lease);
    world(|world| {
        let process = &mut world.hosts[host].process;
        *process = process.take().filter(|_| lives).map(|process| Process { lease: Some(lease), ..process });
    });
}

fn issue(host: usize) {
    world(|World { seed, rng, hosts, issued, tally, .. }| {
        let process = hosts[host].process.as_mut().unwrap();
        for id in (0..rng.u32(1..=4)).filter_map(|_| process.ids.try_next_id().ok()) {
            assert!(issued.insert(id), "seed {seed}: {:?} was issued twice", process.ids.layout().decode(id));
            assert!(process.last_id.replace(id) < Some(id), "seed {seed}: a generator's IDs fell");
            tally.ids += 1;
        }
    });
}

fn land_a_late_write() {
    world(|world| {
        if !world.in_flight.is_empty() {
            let (expected, new) = world.in_flight.swap_remove(world.rng.usize(..world.in_flight.len()));
            let landed = world.store.compare_and_set(&Service::default(), expected.as_ref(), &new, Instant::now());
            world.tally.late_writes += u64::from(landed.unwrap());
        }
    });
}

/// Sometimes lets the rest of the world run on while the caller stands still.
fn pause() {
    if world(|world| world.depth) < 2 && roll(6) == 0 {
        world(|world| world.depth += 1);
        (0..roll(8)).for_each(|_| step());
        world(|world| world.depth -= 1);
    }
}

struct FaultyStore;

fn timeout<T>() -> Result<T, StoreError> {
    Err(StoreError::new(StoreErrorKind::Unavailable, "no answer"))
}

fn call<T>(action: impl FnOnce(&mut World) -> Result<T, StoreError>) -> Result<T, StoreError> {
    pause();
    let result = if roll(30) == 0 { timeout() } else { world(action) };
    pause();
    result
}

impl Store for FaultyStore {
    fn pin_layout(&mut self, service: &Service, layout: &str, deadline: Instant) -> Result<String, StoreError> {
        world(|world| world.store.pin_layout(service, layout, deadline))
    }

    fn list(&mut self, service: &Service, deadline: Instant) -> Result<Vec<Record>, StoreError> {
        call(|world| world.store.list(service, deadline))
    }

    fn read(&mut self, service: &Service, node: u64, deadline: Instant) -> Result<Option<Record>, StoreError> {
        call(|world| world.store.read(service, node, deadline))
    }

    fn compare_and_set(
        &mut self,
        service: &Service,
        expected: Option<&Record>,
        new: &Record,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        call(|world| match world.rng.u8(..10) {
            0 => {
                world.in_flight.push((expected.cloned(), new.clone()));
                timeout()
            }
            1 => {
                world.tally.lost_acknowledgements +=
                    u64::from(world.store.compare_and_set(service, expected, new, deadline)?);
                timeout()
            }
            _ => world.store.compare_and_set(service, expected, new, deadline),
        })
    }

    /// No clock, so that the skew check holds back none of the wrong ones.
    fn clock_millis(&mut self, _: &Service, _: Instant) -> Result<Option<u64>, StoreError> {
        call(|_| Ok(None))
    }
}
