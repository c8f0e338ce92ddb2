//! `floeid range`, and the forms in which a flag takes a time.

use crate::sandbox::{Sandbox, finish, run};

const DAY: u64 = 86_400_000;

#[test]
fn prints_the_lowest_and_the_highest_id() {
    assert_eq!(run("range 2026-01-02 2026-01-03").ids(), [DAY << 22, ((2 * DAY) << 22) - 1]);
    assert_eq!(run("range 1000 2000 --layout mastodon").ids(), [1000 << 16, (2000 << 16) - 1]);
    assert_eq!(run("range 1900-01-01 2026-01-02").ids(), [0, (DAY << 22) - 1]);
    assert_eq!(run("range 2026-01-01 9000-01-01").ids(), [0, i64::MAX as u64]);
    assert_eq!(run("range 2026-01-01T00:00:00.0005Z 2026-01-01T00:00:00.0015Z").ids(), [1 << 22, (2 << 22) - 1]);
}

#[test]
fn a_year_or_a_month_stands_for_its_first_day() {
    assert_eq!(run("range 2030 2031 --layout mastodon").ids(), [124_089_532_416_000_000, 126_156_275_711_999_999]);
    assert_eq!(run("range 2026-03 2027").ids(), run("range 2026-03-01 2027-01-01").ids());
    assert_eq!(run("range 0 2027").ids(), [0, ((365 * DAY) << 22) - 1]);
}

#[test]
fn dates_are_read_as_people_write_them() {
    let sandbox = Sandbox::new();
    for from in [
        "1767312000000",
        " 2026-01-02 ",
        "2026/01/02",
        "2026-01-02t00:00z",
        "2026-01-02 00:00:00.000",
        "2026-01-02 00:00:00 UTC",
        "2026-01-02T08:00+08:00",
        "2026-01-02 08:00:00+08",
        "2026-01-01 19:00:00 -0500",
    ] {
        assert_eq!(finish(sandbox.command("range").args([from, "2027-01-01"]), b"").ids()[0], DAY << 22, "{from}");
    }
}

#[test]
fn doubtful_or_empty_ranges_are_refused() {
    run("range 01/02/2026 2027-01-01").assert_refused(2, "a date starts with its year");
    run("range 20260102 2027-01-01").assert_refused(2, "a date or a number");
    run("range 1767312000 2027-01-01").assert_refused(2, "in milliseconds it is 1767312000000");
    run("range 2026-02-30 2027-01-01").assert_refused(2, "a date like 2026-03-01");
    run("range 2026-01-02T00:00[Asia/Tokyo] 2027-01-01").assert_refused(2, "needs its offset");
    run("range 2026-01-02 2026-01-02").assert_refused(2, "FROM must be before TO");
    run("range 2020-01-01 2021-01-01").assert_refused(1, "from 2026-01-01T00:00:00.000Z to 2095");
    run("range 2020-01-01 2021-01-01 --epoch 1969-12-31").assert_refused(2, "1970");
}

#[test]
fn nothing_depends_on_the_zone_or_the_locale() {
    let sandbox = Sandbox::new();
    for line in ["range 2020-06-01 2020-06-02T12:00 --epoch 2016-09-20", "decode 4194304 --epoch 2016-09-20", "layouts"]
    {
        let plain = finish(sandbox.command(line).env("TZ", "UTC").env("LC_ALL", "C"), b"");
        for (zone, locale) in [("Asia/Shanghai", "zh_CN.UTF-8"), ("EST5EDT", "tr_TR.UTF-8"), ("nowhere", "de_DE")] {
            assert_eq!(finish(sandbox.command(line).env("TZ", zone).env("LC_ALL", locale), b"").clean(), plain.clean());
        }
    }
    let epoch = |text| run(&format!("decode 0 --json --epoch {text}")).json()[0]["unix_ms"].as_u64().unwrap();
    assert_eq!(epoch("2016-09-20T00:00+08:00"), 1_474_300_800_000);
    assert_eq!(epoch("2016-09-20"), 1_474_300_800_000 + DAY / 3);
}
