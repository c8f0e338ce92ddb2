use fastrand::Rng;
use floeid::Layout;

use crate::random;

/// Stores keep these texts, so they must never change.
const PRESETS: [(&str, &str); 11] = [
    ("default", "time=41,datacenter=5,worker=5,sequence=12,unit=1ms,epoch=1767225600000"),
    ("twitter", "time=41,datacenter=5,worker=5,sequence=12,unit=1ms,epoch=1288834974657"),
    ("leaf", "time=41,worker=10,sequence=12,unit=1ms,epoch=1288834974657"),
    ("uid-generator", "time=29,worker=21,sequence=13,unit=1s,epoch=1474300800000"),
    ("discord", "time=42,worker=5,process=5,sequence=12,unit=1ms,epoch=1420070400000"),
    ("instagram", "time=41,shard=13,sequence=10,unit=1ms,epoch=1314220021721"),
    ("mastodon", "time=48,sequence=16,unit=1ms,epoch=0"),
    ("sonyflake", "time=39,sequence=8,machine=16,unit=10ms,epoch=1409529600000"),
    ("sonyflake-v2", "time=39,sequence=8,machine=16,unit=10ms,epoch=1735689600000"),
    ("tsid", "time=42,node=10,sequence=12,unit=1ms,epoch=1577836800000"),
    ("js-safe", "time=41,node=5,sequence=7,unit=1ms,epoch=1767225600000"),
];

#[test]
fn presets_have_their_names_and_texts() {
    assert_eq!(Layout::presets().count(), PRESETS.len());
    for ((name, layout), expected) in Layout::presets().zip(PRESETS) {
        assert_eq!((name, layout.to_string().as_str()), expected);
        assert_eq!(expected.1.parse(), Ok(layout));
        assert_eq!(name.to_uppercase().parse(), Ok(layout));
    }
}

#[test]
fn any_layout_round_trips() {
    let mut rng = Rng::with_seed(4);
    for layout in (0..5000).map(|_| random::layout(&mut rng)) {
        assert_eq!(layout.to_string().parse(), Ok(layout));
    }
}

#[test]
fn reads_what_people_type() {
    for (text, layout) in [
        (" UidGenerator\r\n", Layout::UID_GENERATOR),
        ("js_safe", Layout::JS_SAFE),
        ("Time = 41, Datacenter = 5, Worker = 5, Sequence = 12,", Layout::DEFAULT),
        ("epoch=0,time=48,node=0,sequence=16", Layout::MASTODON),
        ("time=48,sequence=16,node=0,epoch=0", Layout::MASTODON),
        ("time=29,unit=1000 MS,worker=21,sequence=13,epoch=1474300800000", Layout::UID_GENERATOR),
    ] {
        assert_eq!(text.parse(), Ok(layout), "{text}");
    }
    assert_eq!("time=20,sequence=1,unit=1h".parse::<Layout>(), "time=20,sequence=1,unit=60m".parse());
}

#[test]
fn each_refusal_names_its_cause() {
    for (text, cause) in [
        ("", "unknown layout \"\""),
        ("twiter", "use one of default, twitter, leaf,"),
        ("time=41,node,sequence=12", "\"node\" has no `=`"),
        ("time=41,time=2,sequence=12", "time is given twice"),
        ("time=41,sequence=12,epoch=1,epoch=2", "epoch is given twice"),
        ("time=41,a=1,a=1,sequence=12", "it is given twice"),
        ("time=x,sequence=12", "\"x\", which is not a number of bits"),
        ("time=41,node=-1,sequence=12", "not a number of bits"),
        ("time=41,sequence=12,epoch=2020-01-01", "not Unix milliseconds"),
        ("node=10,time=41,sequence=12", "time must come first"),
        ("time=41,node=10", "sequence either second or last"),
        ("time=41,a=5,sequence=12,b=5", "sequence either second or last"),
        ("time=0,sequence=12", "time has 0 bits"),
        ("time=42,node=11,sequence=12", "make 65 bits"),
        ("time=4294967295,node=62,sequence=4294967295", "an ID has at most 64"),
        ("time=1,a=62,b=62,c=62,d=62,sequence=1", "make 250 bits"),
        ("time=1,node=31,sequence=32", "only the sign bit"),
        ("time=41,node=256,sequence=12", "node has 256 bits"),
        ("time=41,a=0,sequence=12", "a has 0 bits"),
        ("time=41,a=1,b=1,c=1,d=1,e=1,sequence=12", "5 parts; at most 4"),
        ("time=41,1a=5,sequence=12", "starting with a letter"),
        ("time=41,zöne=5,sequence=12", "starting with a letter"),
        ("time=41,a_name_of_17_long=5,sequence=12", "up to 16"),
        ("time=41,id=5,sequence=12", "these names are taken"),
        ("time=41,node=5,worker=5,sequence=12", "these names are taken"),
        ("time=41,sequence=12,unit=0ms", "1 or more"),
        ("time=41,sequence=12,unit=10", "not a length such as 1ms"),
        ("time=41,sequence=12,unit=500us", "not a length such as 1ms"),
        ("time=41,sequence=12,unit=18446744073709551615h", "not a length such as 1ms"),
        ("time=41,sequence=12,epoch=253402300800000", "from 0 to 253402300799999"),
        ("time=62,sequence=1,unit=1s", "run past 2^63 milliseconds"),
    ] {
        let error = text.parse::<Layout>().expect_err(text).to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}
