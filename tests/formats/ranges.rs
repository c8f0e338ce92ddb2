use fastrand::Rng;
use floeid::{Id, Layout};

use crate::random;

#[test]
fn holds_exactly_the_ids_whose_time_is_in_range() {
    // Small enough to try every ID, with ticks that the bounds can fall inside.
    for text in ["time=3,node=1,sequence=1,unit=3ms,epoch=5", "time=4,sequence=0,epoch=0"] {
        let layout: Layout = text.parse().unwrap();
        let all = || (0..64).map(Id::from).filter(|&id| layout.fits(id));
        for times in (0..35).flat_map(|from| (0..35).map(move |to| from..to)) {
            let inside = || all().filter(|&id| times.contains(&layout.decode(id).unix_millis()));
            let expected = inside().min().zip(inside().max()).map(|(lowest, highest)| lowest..=highest);
            assert_eq!(layout.id_range(times.clone()), expected, "{text} {times:?}");
        }
    }
}

#[test]
fn neighbouring_ranges_leave_no_gap_and_no_overlap() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..5000 {
        let layout = random::layout(&mut rng);
        let last_tick = layout.decode(*layout.id_range(0..u64::MAX).unwrap().end()).unix_millis();
        let cut = rng.u64(layout.epoch_millis() + 1..=last_tick);
        let (before, after) = (layout.id_range(0..cut).unwrap(), layout.id_range(cut..u64::MAX).unwrap());
        assert_eq!(u64::from(*before.start()), 0);
        assert_eq!(u64::from(*before.end()) + 1, u64::from(*after.start()));
        assert!(layout.decode(*before.end()).unix_millis() < cut && cut <= layout.decode(*after.start()).unix_millis());
    }
}
