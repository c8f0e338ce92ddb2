//! What `floeid decode` prints. `lists` and `exports` test what it reads.

use floeid::{Id, Layout};
use serde_json::json;

use crate::sandbox::{run, run_with_input};

#[test]
fn readable_by_default() {
    let expected = "\
id          856165981072306191
layout      twitter
time        2017-04-23T15:20:51.339Z
unix_ms     1492960851339
node        363
datacenter  11
worker      11
sequence    15
";
    assert_eq!(run("decode 856165981072306191 --layout Twitter").clean(), expected);
}

#[test]
fn json_is_one_object_a_line_with_the_id_as_a_decimal_string() {
    let line = r#"{"id":"393826547217232108","unix_ms":1671732365800,"time":"2022-12-22T18:06:05.800Z","node":7,"sequence":236}"#;
    let both = run("decode 0AXS751X00W7C oaxs75ixoow7c --layout tsid --encoding BASE32 --json");
    assert_eq!(both.clean(), format!("{line}\n{line}\n"));
    assert_eq!(run("decode 0x57727287A0070EC --layout tsid --encoding hex --json").clean().trim(), line);
}

#[test]
fn without_a_layout_it_names_the_one_used_and_better_ones() {
    let readable = run("decode 1228393702244134912");
    assert!(readable.clean().contains("layout      default (no --layout was given)"));
    let far = run("decode 9000000000000000001");
    assert!(far.clean().contains("no preset gives a plausible date"), "{far:?}");

    let in_two_days = jiff::Timestamp::now().as_millisecond() as u64 + 2 * 86_400_000;
    let future = Layout::DEFAULT.compose(in_two_days, 1, 1).unwrap();
    let hinted = run(&format!("decode {future}"));
    assert!(hinted.clean().contains("the date is implausible; try --layout twitter (20"), "{hinted:?}");

    let json = run(&format!("decode {future} {future} --json"));
    assert_eq!((json.status, json.json().len()), (Some(0), 2));
    assert_eq!((json.stderr.matches("layout default").count(), json.stderr.matches("twitter").count()), (1, 1));

    let fresh = run("gen --node 1").ids()[0];
    assert!(!run(&format!("decode {fresh}")).clean().contains("implausible"));
    assert!(!run(&format!("decode {future} --layout default")).clean().contains("implausible"));
}

#[test]
fn any_id_decodes_in_any_layout() {
    let ids: String = (0..64).map(|shift| format!("{}\n{}\n", u64::MAX >> shift, (1_u64 << shift) - 1)).collect();
    let extremes = ["time=1,sequence=0,unit=1000h", "time=62,sequence=0", "time=2,node=62,sequence=0"];
    for layout in Layout::presets().map(|(name, _)| name).chain(extremes) {
        let json = run_with_input(&format!("decode --json --layout {layout}"), &ids);
        assert_eq!((json.status, json.json().len()), (Some(0), 128), "{layout}");
        run_with_input(&format!("decode --layout {layout}"), &ids).clean();
    }
    let last = Id::from(u64::MAX);
    assert_eq!(
        run(&format!("decode {last} --layout mastodon --json")).json()[0]["time"],
        "+010889-08-02T05:31:50.655Z"
    );
    assert!(run(&format!("decode {last} --layout js-safe")).clean().contains("wider than the layout"));
}

#[test]
fn recognises_uuids() {
    // The examples of RFC 9562.
    let (v7, v4) = ("017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "919108f7-52d1-4320-9bac-f847db4148a8");
    let expected = json!({"id": v7, "kind": "uuid", "version": 7, "unix_ms": 1645557742000_u64, "time": "2022-02-22T19:22:22.000Z"});
    for spelling in [v7.to_uppercase(), v7.replace('-', ""), format!("{{{v7}}}"), format!("urn:uuid:{v7}")] {
        assert_eq!(run(&format!("decode --json {spelling}")).json(), std::slice::from_ref(&expected));
    }
    assert_eq!(run(&format!("decode {v4}")).clean(), format!("id          {v4}\nkind        UUID\nversion     4\n"));
    assert!(run("decode --json ffffffff-ffff-ffff-ffff-ffffffffffff").json()[0]["version"].is_null());
    run("decode 12345678901234567890123456789012").assert_refused(1, "outgrows 64 bits");
}

#[test]
fn remarks_on_an_id_that_ends_like_a_rounded_one() {
    assert!(run("decode 1228393702244130000 --layout twitter").clean().contains("spreadsheet"));
    assert!(!run("decode 1228393702244134000 --layout twitter").clean().contains("spreadsheet"));
}
