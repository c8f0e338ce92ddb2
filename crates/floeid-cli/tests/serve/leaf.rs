//! What Leaf's clients see.

use serde_json::json;

use crate::server::Home;

#[test]
fn ids_are_bare_decimals_for_any_method() {
    let home = Home::new();
    let server = home.serve_orders("2000");
    for (id, method) in (1..).zip(["GET", "POST", "PUT", "DELETE"]) {
        let reply = server.send(method, "/api/segment/get/orders", &[]);
        assert_eq!((reply.status, reply.header("content-type")), (200, "text/plain; charset=utf-8"));
        assert_eq!(reply.text, id.to_string());
        assert!(server.send(method, "/api/snowflake/get/any", &[]).text.parse::<i64>().unwrap() > 1 << 22);
    }
    assert_eq!(server.get("/api/segment/get/orders/").text, "5");
    server.get("/api/segment/get/ORDERS").refused(500, "unknown_tag");
}

#[test]
fn segments_that_are_off_give_an_error_and_not_zero() {
    let home = Home::new();
    let server = home.serve(&[]);
    assert!(server.get("/api/segment/get/orders").refused(500, "segments_off").contains("--segments"));
    server.get("/v1/segments/orders").refused(404, "segments_off");
}

#[test]
fn decoding_gives_leafs_reply_in_any_zone() {
    // The fields of the example in Leaf's source, whose date is in UTC+8.
    let id = (1_567_733_700_834_u64 - 1_288_834_974_657) << 22 | 39 << 12 | 3448;
    let expected =
        json!({"timestamp": "1567733700834(2019-09-06 01:35:00.834)", "workerId": "39", "sequenceId": "3448"});
    for zone in ["UTC", "CST-8"] {
        let home = Home::new();
        let server = home.start(home.floeid(&["serve", "--listen", "127.0.0.1:0", "--layout", "leaf"]).env("TZ", zone));
        assert_eq!(server.get(&format!("/decodeSnowflakeId?snowflakeId={id}")).json(), expected);
        for text in ["abc", "", "9223372036854775808"] {
            let reply = server.get(&format!("/decodeSnowflakeId?snowflakeId={text}"));
            assert_eq!((reply.status, reply.json()), (200, json!({"errorMsg": "snowflake Id反解析发生异常!"})));
        }
        server.get("/decodeSnowflakeId").refused(400, "bad_request");
    }
}

#[test]
fn paths_are_read_as_leaf_reads_them_unless_the_tag_exists() {
    let home = Home::new();
    for (tag, start) in [("order", "1"), ("a.b", "1000"), ("a", "2000"), ("x;y", "3000")] {
        assert_eq!(home.run(&["segment", "create", tag, "--store", &home.database(), "--start", start]).code, Some(0));
    }
    let server = home.serve(&["--segments", &home.database()]);
    let paths = [
        "/api/segment/get/order.item",
        "/api/segment/get/order.item",
        "//api/segment//get/order",
        "/api/segment/get/order;jsessionid=1",
        "/api;v=1/segment/get/order.json;jsessionid=1.node2",
    ];
    for (id, path) in (1..).zip(paths) {
        assert_eq!(server.get(path).text, id.to_string(), "{path}");
    }
    for (key, id) in [("a.b", "1000"), ("a.b.c", "1001"), ("a.b;jsessionid=1", "1002"), ("x;y", "3000")] {
        assert_eq!(server.get(&format!("/api/segment/get/{key}")).text, id, "{key}");
    }
    server.get("/api/segment/get/order.item.json").refused(500, "unknown_tag");
    server.get("/v1/segments/order.item").refused(404, "unknown_tag");
    for path in ["//api/snowflake/get/k;a=1", "//cache/", "/db;jsessionid=1", "//decodeSnowflakeId/?snowflakeId=1"] {
        assert_eq!(server.get(path).status, 200, "{path}");
    }
    assert!(server.log().contains(r#"Leaf answers the key "a.b" from the tag "a""#), "{}", server.log());
}
