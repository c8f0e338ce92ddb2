//! The metrics and the status page.

use crate::server::Home;
use crate::support::execute;

const HOSTILE: &str = r#"<script>alert("x")</script>\"#;
const HOSTILE_PATH: &str = "/v1/segments/%3Cscript%3Ealert(%22x%22)%3C%2Fscript%3E%5C";

#[test]
fn metrics_follow_the_traffic() {
    let home = Home::new();
    home.create_tag(&home.database(), HOSTILE, "1000");
    let server = home.serve(&["--segments", &home.database(), "--nodes", "5-9", "--layout", "js-safe"]);
    server.get("/v1/ids?count=1000").ids();
    server.get("/api/snowflake/get/k");
    server.get(&format!("{HOSTILE_PATH}?count=30")).ids();
    server.get("/v1/segments/unknown").refused(404, "unknown_tag");

    let tag = r#"{tag="<script>alert(\"x\")</script>\\"}"#;
    for (name, value) in [
        (r#"floeid_ids_total{kind="snowflake"}"#, 1001.0),
        (r#"floeid_ids_total{kind="segment"}"#, 30.0),
        ("floeid_ready", 1.0),
        ("floeid_node", 5.0),
        ("floeid_clock_backward_steps_total", 0.0),
        (&format!("floeid_segment_fetches_total{tag}"), 1.0),
        (&format!("floeid_segment_failed_fetches_total{tag}"), 0.0),
        (&format!("floeid_segment_waits_total{tag}"), 1.0),
        (&format!("floeid_segment_buffered_ids{tag}"), 970.0),
    ] {
        assert_eq!(server.metric(name), Some(value), "{name}");
    }
    assert!(server.metric("floeid_waits_total").unwrap() >= 1.0, "1,000 IDs fill a tick of 128");
    assert!((0.0..=10.1).contains(&server.metric("floeid_lease_left_seconds").unwrap()));
    assert!((1.0..25_500.0).contains(&server.metric("floeid_epoch_left_days").unwrap()));
    assert!(!server.get("/metrics").text.contains("unknown"));
}

#[test]
fn the_page_shows_buffers_and_rows_as_text() {
    let home = Home::new();
    home.create_tag(&home.database(), HOSTILE, "1000");
    execute(&home.database(), "UPDATE leaf_alloc SET description = '<img src=x>'");
    let server = home.serve(&["--segments", &home.database()]);
    server.get(HOSTILE_PATH).ids();
    for path in ["/", "/cache", "/db"] {
        let page = server.get(path);
        assert_eq!((page.status, page.header("content-type")), (200, "text/html; charset=utf-8"));
        for words in ["s left", "2 to 1000", ">1001<", "&lt;script&gt;", "&lt;img src=x&gt;"] {
            assert!(page.text.contains(words), "{words} in {}", page.text);
        }
        assert!(!page.text.contains("<script") && !page.text.contains("<img"));
    }
}
