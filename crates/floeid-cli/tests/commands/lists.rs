//! What `decode` makes of lists.

use std::io::{BufRead, BufReader, Write};

use crate::sandbox::{Outcome, Sandbox, finish, run, run_with_input};

const DECODE: &str = "decode --json --layout twitter";
const A: &str = "856165981072306191";
const B: &str = "1228393702244134912";

fn decoded(outcome: &Outcome) -> Vec<String> {
    outcome.json().iter().map(|object| object["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_usual_spelling_gives_the_same_ids() {
    for form in [
        "A\nB\n",
        "A\r\nB",
        "A\rB\r",
        "\u{feff}A\r\n\u{feff}B\r\n",
        "\n  A \n\t\n\nB\n\n",
        "A B",
        "A\u{a0}\u{200e}B\u{200b}",
        "A,B",
        "A;\tB;;",
        "\"A\",\"B\"\r\n,\r\n",
        "'A', 'B'",
        "“A”\n`B`",
        "'A\n=\"B\"",
        "[A,B]",
        "[\"A\", \"B\"]",
        "[\n  A,\n  \"B\"\n]\n",
        "(A, B);",
        "{A,B}",
        "| A |\n| B |",
        "```text\nA\nB\n```",
    ] {
        let text = form.replace('A', A).replace('B', B);
        let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(order).collect();
        for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            let outcome = run_with_input(DECODE, bytes);
            outcome.clean();
            assert_eq!(decoded(&outcome), [A, B], "{form:?}");
        }
    }
}

#[test]
fn arguments_are_lists_too() {
    let outcome = finish(Sandbox::new().command(DECODE).args([format!("{A},"), format!("{B}\r\n7")]), b"");
    assert_eq!(decoded(&outcome), [A, B, "7"]);
    assert_eq!(decoded(&run(&format!("{DECODE} [1,234,567]"))), ["1", "234", "567"]);
    assert_eq!(decoded(&run_with_input(&format!("{DECODE} -"), A)), [A]);
    finish(Sandbox::new().command(DECODE).arg(""), b"").assert_refused(1, "argument 1: it is empty");
}

#[test]
fn a_header_is_not_read_as_an_id() {
    let outcome = run_with_input(&format!("{DECODE} --encoding base62"), "\"ID\"\r\n00000000010\r\n");
    assert_eq!((outcome.status, decoded(&outcome)), (Some(0), vec!["62".to_owned()]));
    assert!(outcome.stderr.contains("header"));
}

#[test]
fn what_would_be_misread_is_refused_with_its_cause() {
    for (line, cause) in [
        ("1,234,567", "digits in groups"),
        ("1 234 567", "digits in groups"),
        ("1\u{202f}234\u{202f}567", "digits in groups"),
        ("12,34,567", "digits in groups"),
        ("[info] 1,234,567 [x]", "digits in groups"),
        ("1228393702244134912,00", "digits in groups"),
        ("1000,1228393702244134912", "other columns"),
        ("[\"1,234,567\"]", "',' at position 2"),
        ("1.234.567", "'.' at position 2"),
        ("1'234'567", "'\\'' at position 2"),
        ("1228393702\u{200b}244134912", "position 11"),
        ("1.17E+18", "has rounded"),
        ("1,17E+18", "has rounded"),
        ("1,17E+18;1,18E+18", "has rounded"),
        ("\"1,17E+18\"", "has rounded"),
        ("1e18", "has rounded"),
        ("1228393702244134912.0", "has rounded"),
        ("  \"unix_ms\": 1581706855723,", "JSON object"),
        ("-5", "never negative"),
        ("0AXS751X00W7C", "--encoding"),
        ("18446744073709551616", "outgrows 64 bits"),
        ("1\x002\x00", "UTF-8"),
        ("\u{1b}c", "\"\\u{1b}c\""),
    ] {
        run_with_input(DECODE, line).assert_refused(1, cause);
    }
    run_with_input(DECODE, b"12\xff3").assert_refused(1, "UTF-8");
}

#[test]
fn an_empty_list_is_remarked_on() {
    run_with_input(DECODE, "\n[]\n").assert_refused(0, "holds no ID");
}

#[test]
fn a_bad_line_is_numbered_and_the_rest_is_decoded() {
    let outcome = run_with_input(DECODE, format!("{A}\r\n\r\n12x\r\n{B}\r\n"));
    assert_eq!((outcome.status, decoded(&outcome)), (Some(1), vec![A.to_owned(), B.to_owned()]));
    assert!(outcome.stderr.starts_with("error: line 3: \"12x\": 'x' at position 3"), "{outcome:?}");
}

#[test]
fn a_line_may_be_one_mebibyte_long() {
    let padded = |len: usize| format!("{}{A}\n", " ".repeat(len - A.len()));
    let outcome = run_with_input(DECODE, [padded(1 << 20), padded((1 << 20) + 1), padded(3 << 20), B.into()].concat());
    assert_eq!((outcome.status, decoded(&outcome)), (Some(1), vec![A.to_owned(), B.to_owned()]));
    let refusal = |line| format!("error: line {line}: it is over 1048576 bytes long: give one ID a line\n");
    assert_eq!(outcome.stderr, refusal(2) + &refusal(3));
}

#[test]
fn answers_each_line_before_the_next_is_sent() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command(DECODE).spawn().unwrap();
    let (mut questions, mut answers) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for id in ["7", A, B] {
        writeln!(questions, "{id}").unwrap();
        assert!(answers.next().unwrap().unwrap().starts_with(&format!("{{\"id\":\"{id}\"")));
    }
    drop(questions);
    assert!(child.wait().unwrap().success());
}
