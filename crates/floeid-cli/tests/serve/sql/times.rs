//! `floeid_time` and `floeid_min` against the engine, in every preset.

use floeid::Layout;
use jiff::Timestamp;

use super::*;

/// 2100-01-01.
const LAST_MILLIS: u64 = 4_102_444_800_000;

fn text_of(micros: u64) -> String {
    Timestamp::from_microsecond(micros as i64).unwrap().strftime("%Y-%m-%d %H:%M:%S%.6f").to_string()
}

/// Conditions that must all be true. `quote` makes a time of the database's own type.
fn conditions(layout: &Layout, quote: fn(&str) -> String) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(1);
    let (first, last) = (layout.epoch_millis(), layout.last_millis().min(LAST_MILLIS));
    let time = |micros| quote(&text_of(micros));
    let mut conditions = vec![
        format!("floeid_min({}) = 0", quote("1960-01-01")),
        format!("floeid_min({}) = {}", quote("9000-01-01"), layout_end_or_min(layout)),
        "floeid_min(NULL) IS NULL AND floeid_time(NULL) IS NULL".to_owned(),
    ];
    for round in 0..60 {
        let millis = if round == 0 { first } else { rng.u64(first..last - 1000) };
        let id = layout.compose(millis, rng.u64(..=layout.max_node()), rng.u64(..1 << layout.sequence_bits())).unwrap();
        let start = layout.decode(id).unix_millis();
        conditions.push(format!("floeid_time({id}) = {}", time(start * 1000)));
        for micros in [start * 1000, start * 1000 + 1, millis * 1000 + rng.u64(..1000)] {
            let lowest = *layout.id_range(micros.div_ceil(1000)..u64::MAX).unwrap().start();
            conditions.push(format!("floeid_min({}) = {lowest}", time(micros)));
        }
    }
    // A signed column holds an ID of all 64 bits as a negative number.
    let wide = layout.decode(1 << 63 | 12_345_u64).unix_millis();
    if wide < 2 * LAST_MILLIS {
        conditions.push(format!("floeid_time({}) = {}", i64::MIN + 12_345, time(wide * 1000)));
    }
    conditions
}

/// What `floeid_min` gives for the year 9000: the highest BIGINT, unless the layout's IDs are still below that.
fn layout_end_or_min(layout: &Layout) -> u128 {
    const YEAR_9000: u64 = 221_845_392_000_000;
    let tick = (YEAR_9000 - layout.epoch_millis()).div_ceil(layout.unit().as_millis() as u64);
    (u128::from(tick) << (layout.node_bits() + layout.sequence_bits())).min(i64::MAX as u128)
}

#[track_caller]
fn assert_all_hold(url: &str, setting: &str, conditions: &[String]) {
    let cases = String::from_iter(
        conditions.iter().enumerate().map(|(index, test)| format!("WHEN ({test}) IS NOT TRUE THEN {index} ")),
    );
    let failed = select_number(url, &format!("{setting}; SELECT CASE {cases} ELSE -1 END"));
    assert_eq!(usize::try_from(failed).ok().map(|index| &conditions[index]), None);
}

#[test]
fn on_postgres() {
    let Some(server) = Server::Postgres.url() else { return };
    let database = Database::empty(&server);
    for (name, layout) in Layout::presets() {
        let in_its_schema = format!("SET search_path = \"{name}\"; SET timezone = 'Asia/Kolkata'");
        let script = database.script(&["--layout", name, "--service", name]);
        execute(&database.url, &format!("CREATE SCHEMA \"{name}\"; {in_its_schema}; {script}"));
        assert_all_hold(
            &database.url,
            &in_its_schema,
            &conditions(&layout, |time| format!("timestamptz '{time} UTC'")),
        );

        let now = || Timestamp::now().as_millisecond() as u64;
        let (before, id) = (now(), select_number(&database.url, &format!("SELECT \"{name}\".floeid_next()")));
        let fields = layout.decode(id as u64);
        assert!(fields.node() >= layout.max_node() / 2);
        assert!((before - layout.unit().as_millis() as u64..=now()).contains(&fields.unix_millis()), "{name}");
    }
}

#[test]
fn on_mysql() {
    let Some(url) = Server::MySql.url().map(|server| fresh_database(&server)) else { return };
    for (name, layout) in Layout::presets() {
        execute(&url, &Home::new().run(&["sql", "mysql", "--layout", name]).out);
        assert_all_hold(
            &url,
            "SET time_zone = '+05:30'",
            &conditions(&layout, |time| format!("CAST('{time}' AS DATETIME(6))")),
        );
    }
}
