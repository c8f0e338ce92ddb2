use std::time::Duration;

use fastrand::Rng;
use floeid::{Id, Layout, LayoutError};

use crate::random;

fn refusal<T: std::fmt::Debug>(result: Result<T, LayoutError>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn fields_sit_where_the_text_says() {
    let id = Layout::DEFAULT.compose(Layout::DEFAULT.epoch_millis() + 5, 0b00011_00001, 9).unwrap();
    assert_eq!(u64::from(id), 5 << 22 | 3 << 17 | 1 << 12 | 9);
    assert_eq!(Layout::DEFAULT.decode(id).parts().collect::<Vec<_>>(), [("datacenter", 3), ("worker", 1)]);

    let id = Layout::SONYFLAKE.compose(Layout::SONYFLAKE.epoch_millis() + 59, 3, 9).unwrap();
    assert_eq!(u64::from(id), 5 << 24 | 9 << 16 | 3);
    assert_eq!(Layout::SONYFLAKE.decode(id).part("Machine"), Some(3));
    assert_eq!(Layout::TSID.decode(id).parts().count(), 0);
}

#[test]
fn compose_undoes_decode_in_any_layout() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..20_000 {
        let (layout, raw) = (random::layout(&mut rng), random::number(&mut rng));
        let fields = layout.decode(raw);
        let width = layout.time_bits() + layout.node_bits() + layout.sequence_bits();
        assert_eq!(layout.fits(raw), 64 - raw.leading_zeros() <= width);

        let late_in_tick = fields.unix_millis().saturating_add(rng.u64(..layout.unit().as_millis() as u64));
        let composed = layout.compose(late_in_tick, fields.node(), fields.sequence());
        assert_eq!(composed.ok(), layout.fits(raw).then_some(Id::from(raw)), "{layout} {raw}");

        let mut parts: Vec<_> = fields.parts().collect();
        if !parts.is_empty() {
            rng.shuffle(&mut parts);
            assert_eq!(layout.node_from_parts(&parts), Ok(fields.node()));
        }
    }
}

#[test]
fn the_last_millisecond_keeps_ids_below_the_sign_bit() {
    let mut rng = Rng::with_seed(6);
    for layout in (0..2000).map(|_| random::layout(&mut rng)).chain(Layout::presets().map(|(_, layout)| layout)) {
        let highest = layout.compose(layout.last_millis(), layout.max_node(), (1 << layout.sequence_bits()) - 1);
        assert!(i64::try_from(highest.unwrap()).is_ok());
        assert!(!layout.compose(layout.last_millis() + 1, 0, 0).is_ok_and(|id| i64::try_from(id).is_ok()));
    }
}

#[test]
fn values_that_do_not_fit_are_refused_with_the_range() {
    let (layout, epoch) = (Layout::DEFAULT, Layout::DEFAULT.epoch_millis());
    assert_eq!(refusal(layout.compose(epoch, 1024, 0)), "node 1024 is out of range: 10 bits hold 0 to 1023");
    assert_eq!(refusal(layout.compose(epoch, 0, 4096)), "sequence 4096 is out of range: 12 bits hold 0 to 4095");
    for time in [0, epoch - 1, layout.last_millis() + 1, u64::MAX] {
        assert!(refusal(layout.compose(time, 0, 0)).contains("2026-01-01T00:00:00.000Z to 2095-09-07T15:47:35.551Z"));
    }
    assert!(refusal(layout.node_from_parts(&[("datacenter", 32), ("worker", 0)])).contains("datacenter 32"));
    for parts in [&[("worker", 1)][..], &[("worker", 1), ("worker", 1)], &[("rack", 1), ("worker", 1)]] {
        assert!(refusal(layout.node_from_parts(parts)).contains("made of (datacenter, worker)"));
    }
    assert!(refusal(layout.with_epoch_millis(u64::MAX)).contains("out of range"));
}

#[test]
fn a_unit_is_whole_milliseconds() {
    for unit in [Duration::ZERO, Duration::from_micros(999), Duration::from_micros(1500), Duration::MAX] {
        assert!(refusal(Layout::builder().unit(unit).build()).contains("whole number of milliseconds"));
    }
}

#[test]
fn the_builder_starts_from_the_default() {
    assert_eq!(Layout::builder().build(), Ok(Layout::default()));
    assert_eq!(Layout::builder().node_part("Worker", 10).epoch_millis(1_288_834_974_657).build(), Ok(Layout::LEAF));
}

#[test]
fn a_layout_names_the_parts_that_a_decoded_id_has() {
    let layout: Layout = "time=41,region=3,host=7,sequence=12".parse().unwrap();
    assert!(layout.node_parts().eq([("region", 3), ("host", 7)]));
    for (_, layout) in Layout::presets() {
        assert!(layout.node_parts().map(|(name, _)| name).eq(layout.decode(0).parts().map(|(name, _)| name)));
    }
}

#[cfg(unix)]
#[test]
fn even_the_latest_id_has_a_system_time() {
    let layout: Layout = "time=41,node=10,sequence=12,unit=1h".parse().unwrap();
    let fields = layout.decode(u64::MAX);
    let since_1970 = fields.system_time().unwrap().duration_since(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(since_1970.as_millis(), u128::from(fields.unix_millis()));
}
