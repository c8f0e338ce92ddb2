//! Real threads on the real clocks.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use floeid::Wait;

use super::*;

fn on_threads<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || work(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn eight_threads_with_no_tolerance_get_unique_rising_ids_and_no_error() {
    // Narrow enough for ticks to fill in a debug build.
    let layout = Layout::builder().sequence_bits(8).build().unwrap();
    for (clock, wait) in real_clocks().into_iter().zip([Wait::Spin, Wait::Spin, Wait::Sleep]) {
        let builder = Generator::builder().layout(layout).node(1).tolerance(Duration::ZERO);
        let (start, ids) = (now_millis(), builder.clock(clock).wait(wait).build().unwrap());
        let highest_returned = AtomicU64::new(0);
        let each = on_threads(8, |index| {
            let (mut local, mut mine) = (ids.local(), Vec::new());
            while mine.len() < 20_000 {
                let before = Id::from(highest_returned.load(SeqCst));
                let from = mine.len();
                match index % 4 {
                    0 => mine.push(local.next_id().unwrap()),
                    1 => mine.extend(ids.next_batch(37).unwrap()),
                    _ => mine.push(ids.next_id().unwrap()),
                }
                assert!(index % 4 == 0 || mine[from] > before, "a later call got a smaller ID");
                highest_returned.fetch_max(mine[mine.len() - 1].into(), SeqCst);
            }
            assert_rising(&mine);
            mine
        });
        let overlap = |a: &[Id], b: &[Id]| a[0] < b[b.len() - 1] && b[0] < a[a.len() - 1];
        assert!(each[1..].iter().any(|other| overlap(&each[0], other)), "the threads never met");
        let (all, status) = (each.concat(), ids.status());
        let lifetime = start..=now_millis();
        assert!(all.iter().all(|&id| lifetime.contains(&stamp(&ids, id))));
        assert!(status.full_ticks() > 0 && status.backward_steps() == 0, "{status:?}");
        assert_unique(all);
    }
}

#[test]
fn a_generator_for_each_call_repeats_nothing() {
    for clock in real_clocks() {
        let one = |_| Generator::builder().node(1).clock(clock.clone()).build().unwrap().try_next_id().unwrap();
        assert_rising(&(0..100).map(one).collect::<Vec<_>>());
    }
}

#[test]
fn a_stamp_is_the_wall_clocks_after_any_pause() {
    for clock in [Clock::system(), Clock::os()] {
        let ids = Generator::builder().node(1).clock(clock).build().unwrap();
        let mut local = ids.local();
        for pause in [0, 0, 1, 3, 0, 20] {
            thread::sleep(ms(pause));
            let (before, both) = (now_millis(), [ids.next_id().unwrap(), local.next_id().unwrap()]);
            assert!(both.iter().all(|&id| (before - 1..=now_millis()).contains(&stamp(&ids, id))));
        }
    }
}

#[test]
fn the_ticker_moves_stamps_on_whether_it_runs_or_has_parked() {
    let ids = Generator::builder().node(1).clock(Clock::ticker()).build().unwrap();
    for pause in [5, 5, 300, 5] {
        ids.next_id().unwrap();
        thread::sleep(ms(pause));
        let before = now_millis();
        // Too few calls to fill the tick, which would move the stamp on with no ticker at all.
        let mut calls = 0..4000;
        eventually(|| (stamp(&ids, ids.next_id().unwrap()) >= before || calls.next().is_none()).then_some(()));
        assert!(calls.next().is_some());
    }
}
