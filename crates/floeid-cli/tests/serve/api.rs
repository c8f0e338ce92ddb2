//! The routes under `/v1`, and the token.

use std::collections::HashSet;

use crate::server::Home;
use crate::support::eventually;

#[test]
fn snowflakes_are_rising_strings() {
    let home = Home::new();
    let server = home.serve(&["--node", "7"]);
    let mut all = Vec::new();
    for (method, query, count) in [("GET", "", 1), ("GET", "?count=1&_=5", 1), ("POST", "?count=10000", 10_000)] {
        let ids = server.send(method, &format!("/v1/ids{query}"), &[]).ids();
        assert_eq!(ids.len(), count);
        all.extend(ids);
    }
    assert!(all.is_sorted_by(|a, b| a < b));

    let id = all[0].to_string();
    let decoded = server.get(&format!("/v1/decode/{id}"));
    assert_eq!(decoded.json()["node"], 7);
    assert_eq!(decoded.text, home.run(&["decode", "--json", &id]).out.trim());
}

#[test]
fn a_bad_request_is_explained_and_uses_no_id() {
    let home = Home::new();
    let server = home.serve_orders("100");
    for route in ["/v1/ids", "/v1/segments/orders"] {
        for count in ["0", "-1", "10001", "1.5", "ten", "", "99999999999999999999999"] {
            assert!(server.get(&format!("{route}?count={count}")).refused(400, "bad_request").contains("1 to 10000"));
        }
        server.get(&format!("{route}?count=1&count=2")).refused(400, "bad_request");
        server.send("DELETE", route, &[]).refused(405, "method_not_allowed");
    }
    for id in ["abc", "-5", "1.5e18", "18446744073709551616", "9223372036854775808", "%FF"] {
        server.get(&format!("/v1/decode/{id}")).refused(400, "bad_request");
    }
    server.get("/v1/segments/%FF").refused(400, "bad_request");
    for path in ["/v2/ids", "/v1/segments/", "/v1/segments//", "/v1/segments/orders/x", "/api/segment/get/"] {
        server.get(path).refused(404, "not_found");
    }
    assert_eq!(server.metric("floeid_ids_total{kind=\"snowflake\"}"), Some(0.0));
    assert_eq!(server.get("/v1/segments/orders?count=3").ids(), [1, 2, 3]);
}

#[test]
fn a_tag_is_unknown_until_it_is_created() {
    let home = Home::new();
    let server = home.serve(&["--segments", &home.database()]);
    let path = "/v1/segments/%E8%AE%A2%E5%8D%95%20a%2Fb";
    assert!(server.get(path).refused(404, "unknown_tag").contains("订单 a/b"));
    home.create_tag(&home.database(), "订单 a/b", "10");
    assert_eq!(
        eventually("the tag is noticed", || Some(server.get(path)).filter(|reply| reply.status == 200)).ids(),
        [1]
    );
}

#[test]
fn two_servers_under_a_burst_repeat_nothing() {
    let home = Home::new();
    let servers = [home.serve_orders("10"), home.serve(&["--segments", &home.database()])];
    for route in ["/v1/ids", "/v1/segments/orders"] {
        let client = |number: usize| -> Vec<u64> {
            (1..=30).flat_map(|count| servers[number % 2].get(&format!("{route}?count={count}")).ids()).collect()
        };
        let ids: HashSet<u64> = std::thread::scope(|scope| {
            let clients: Vec<_> = (0..8).map(|number| scope.spawn(move || client(number))).collect();
            let rising = |ids: &Vec<u64>| assert!(ids.is_sorted());
            clients.into_iter().map(|client| client.join().unwrap()).inspect(rising).flatten().collect()
        });
        assert_eq!(ids.len(), 8 * 465);
    }
}

#[test]
fn a_token_guards_all_but_the_probes() {
    let home = Home::new();
    let server = home.start(home.floeid(&["serve", "--listen", "127.0.0.1:0"]).env("FLOEID_TOKEN", "s3cret\r\n"));
    for path in ["/v1/ids", "/api/snowflake/get/k", "/metrics", "/", "/db", "/healthz/../v1/ids", "/nowhere"] {
        let reply = server.get(path);
        reply.refused(401, "unauthorized");
        assert_eq!(reply.header("www-authenticate"), "Bearer");
    }
    let status = |value| server.send("GET", "/v1/ids", &[("authorization", value)]).status;
    assert_eq!(["Bearer s3cret", "bearer  s3cret"].map(status), [200; 2]);
    assert_eq!(["Bearer s3cre", "Bearer s3crets", "Bearer S3CRET", "Basic s3cret", "s3cret", ""].map(status), [401; 6]);
    assert_eq!(["/healthz", "/readyz"].map(|path| server.get(path).status), [200; 2]);
    assert!(!server.log().contains("s3cret"));
}
