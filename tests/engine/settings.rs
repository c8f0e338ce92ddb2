//! Each bad setting is refused with its value and what is allowed.

use floeid::BuildErrorKind;

use super::*;

fn fixed() -> GeneratorBuilder {
    manual().0.node(1)
}

fn leased() -> GeneratorBuilder {
    manual().0.store(MemoryStore::default())
}

fn assert_refused(kind: BuildErrorKind, cases: Vec<(GeneratorBuilder, &str)>) {
    for (builder, message) in cases {
        let error = builder.build().expect_err(message);
        assert!(error.kind() == kind && error.to_string().contains(message), "{error}, expected {message}");
    }
}

#[test]
fn bad_settings() {
    let hours = Layout::builder().time_bits(20).unit(ms(3_600_000)).build().unwrap();
    let narrow = Layout::builder().sequence_bits(2).build().unwrap();
    #[expect(clippy::reversed_empty_ranges)]
    let cases = vec![
        (Generator::builder(), "give a node from 0 to 1023, or a store"),
        (fixed().node(1024), "node 1024 is out of range: the layout's 10 node bits hold 0 to 1023"),
        (fixed().one_use_node(u64::MAX), "node 18446744073709551615 is out of range"),
        (fixed().store(MemoryStore::default()), "not both"),
        (fixed().borrow(ms(1)), "borrowing needs a store"),
        (fixed().service("orders"), "need a store"),
        (fixed().nodes(0..=1), "need a store"),
        (fixed().lease(ms(500)), "need a store"),
        (fixed().tolerance(Duration::MAX), "out of range: give 0ns to 86400s"),
        (fixed().layout(Layout::SONYFLAKE).spread_sequence(true), "needs the sequence lowest"),
        (fixed().layout(narrow).spread_sequence(true), "3 or more bits"),
        (fixed().layout(hours).clock(Clock::os()), "unit 3600s is out of range: give 1ms to 60s"),
        (leased().borrow(Duration::MAX), "borrow"),
        (leased().lease(ms(99)), "lease 99ms is out of range: give 100ms to 86400s"),
        (leased().borrow(ms(9998)), "lease 10s is too short: it must exceed borrow plus two ticks, 10s"),
        (leased().nodes(5..=4), "5 to 4 is empty"),
        (leased().nodes(1000..=1024), "node 1024 is out of range"),
        (leased().service("../x"), "\"../x\" can't be a service name"),
        (leased().service("a/b"), "can't be a service name"),
        (leased().service(" "), "can't be a service name"),
        (leased().service("x".repeat(65)), "1 to 64"),
    ];
    assert_refused(BuildErrorKind::InvalidSetting, cases);
    leased().borrow(ms(9997)).service("x".repeat(64)).build().unwrap();
    fixed().layout(Layout::builder().sequence_bits(3).build().unwrap()).spread_sequence(true).build().unwrap();
}

#[test]
fn settings_at_odds_with_the_clock() {
    let ahead = Layout::DEFAULT.with_epoch_millis(T + 1).unwrap();
    let used_up: Layout = "time=28,worker=22,sequence=13,unit=1s,epoch=1463673600000".parse().unwrap();
    let cases = vec![
        (fixed().layout(ahead), "it is 2027-01-15T08:00:00.000Z: the clock is before the layout's epoch, 2027-01-15"),
        (leased().layout(used_up), "ran out of time on 2024-11-20"),
        (fixed().after(Layout::DEFAULT.compose(T + 11, 0, 0).unwrap()), "it is from 2027-01-15T08:00:00.011Z"),
        (
            fixed().clock(Clock::os()).after(Layout::DEFAULT.compose(now_millis() + 60_000, 0, 0).unwrap()),
            "start after",
        ),
        (leased().after(u64::MAX), "can't start after 18446744073709551615"),
    ];
    assert_refused(BuildErrorKind::Clock, cases);
}
