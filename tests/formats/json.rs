use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::process::Command;

use floeid::{Id, Layout};
use serde::{Deserialize, Serialize};
use serde_test::{Configure, Token, assert_tokens};

/// Odd and above 2^53, so no float holds it.
const LARGE: u64 = 1_228_393_702_244_134_913;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Numeric {
    #[serde(with = "floeid::as_number")]
    id: Id,
    #[serde(with = "floeid::as_number::option")]
    parent: Option<Id>,
}

#[test]
fn a_string_when_readable_and_an_integer_when_compact() {
    assert_tokens(&Id::from(LARGE).readable(), &[Token::Str("1228393702244134913")]);
    assert_tokens(&Id::from(LARGE).compact(), &[Token::U64(LARGE)]);
}

#[test]
fn reads_strings_and_integers() {
    let ids: Vec<Id> = serde_json::from_str(r#"["7", 7, "\u0037", 18446744073709551615]"#).unwrap();
    assert_eq!(ids, [7, 7, 7, u64::MAX].map(Id::from));
}

#[test]
fn works_as_a_map_key() {
    let map = BTreeMap::from([(Id::from(LARGE), true)]);
    assert_eq!(serde_json::from_str::<BTreeMap<Id, bool>>(&serde_json::to_string(&map).unwrap()).unwrap(), map);
}

#[test]
fn refuses_the_rest_with_the_cause() {
    for (json, cause) in [
        ("1.17e18", "is a float"),
        ("7.0", "is a float"),
        ("18446744073709551616", "is a float"),
        ("-1", "is negative"),
        (r#""12a""#, "'a' at position 3"),
        (r#""""#, "empty"),
        ("null", "a decimal string or an integer"),
    ] {
        let error = serde_json::from_str::<Id>(json).unwrap_err().to_string();
        assert!(error.contains(cause), "{json}: {error}");
    }
}

#[test]
fn the_adapter_writes_numbers_and_reads_both() {
    let value = Numeric { id: LARGE.into(), parent: Some(1.into()) };
    assert_eq!(serde_json::to_string(&value).unwrap(), r#"{"id":1228393702244134913,"parent":1}"#);
    assert_eq!(serde_json::from_str::<Numeric>(r#"{"id":"1228393702244134913","parent":1}"#).unwrap(), value);
}

#[test]
fn survives_javascript() {
    let widest_safe = Layout::JS_SAFE.compose(Layout::JS_SAFE.last_millis(), 31, 127).unwrap();
    assert_eq!(u64::from(widest_safe), (1 << 53) - 1);
    let sent = (Id::from(LARGE), Numeric { id: widest_safe, parent: Some(LARGE.into()) });

    let script = "console.log(JSON.stringify(JSON.parse(process.argv[1])))";
    let output = match Command::new("node").args(["-e", script, &serde_json::to_string(&sent).unwrap()]).output() {
        Err(error) if error.kind() == ErrorKind::NotFound && std::env::var("CI").as_deref() != Ok("true") => {
            // Not `eprintln!`, which the harness would capture.
            return writeln!(std::io::stderr(), "SKIPPED survives_javascript: Node.js is not installed").unwrap();
        }
        output => output.expect("Node.js runs"),
    };
    let (string, numbers): (Id, Numeric) = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(string, sent.0);
    assert_eq!(numbers.id, widest_safe);
    assert_ne!(numbers.parent, sent.1.parent, "as a number, the same ID is rounded");
}
