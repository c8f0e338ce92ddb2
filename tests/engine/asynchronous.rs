//! The async calls, on a runtime with one thread.

use std::cell::Cell;

use floeid::Wait;

use super::*;

/// Two IDs in each tick of 50 ms.
fn slow(wait: Wait) -> Generator {
    let layout = Layout::builder().sequence_bits(1).unit(ms(50)).build().unwrap();
    Generator::builder().layout(layout).node(1).wait(wait).build().unwrap()
}

#[tokio::test]
async fn waiting_lets_other_tasks_run() {
    for wait in [Wait::Spin, Wait::Sleep] {
        let (ids, turns) = (slow(wait), Cell::new(0));
        let bystander = async {
            loop {
                turns.set(turns.get() + 1);
                tokio::task::yield_now().await;
            }
        };
        let caller = async {
            let mut all: Vec<_> = ids.next_batch_async(9).await.unwrap().collect();
            let turns_during_the_batch = turns.replace(0);
            for _ in 0..9 {
                all.push(ids.next_id_async().await.unwrap());
            }
            (all, turns_during_the_batch)
        };
        let (all, turns_during_the_batch) =
            tokio::select! { biased; done = caller => done, () = bystander => unreachable!() };
        assert!(turns_during_the_batch > 0 && turns.get() > 0);
        assert_eq!(all.len(), 18);
        assert_rising(&all);
    }
}

#[tokio::test]
async fn a_cancelled_call_leaves_the_generator_sound() {
    let ids = slow(Wait::Sleep);
    let first = ids.next_id_async().await.unwrap();
    assert!(tokio::time::timeout(ms(10), ids.next_batch_async(1000)).await.is_err());
    let _ = tokio::time::timeout(ms(1), ids.next_id_async()).await;
    assert!(ids.next_id_async().await.unwrap() > first);
}

#[tokio::test]
async fn errors_come_back_without_waiting() {
    let ids = manual().0.node(1).build().unwrap();
    assert!(matches!(ids.next_batch_async(4097).await, Err(Error::SequenceExhausted { .. })));
    assert!(matches!(ids.next_batch_async(usize::MAX).await, Err(Error::BatchTooLarge { .. })));
}
