//! Layouts and decoded IDs through serde.

use floeid::Layout;
use serde_json::json;
use serde_test::Token;

#[test]
fn a_layout_is_written_as_its_fields_and_read_from_those_or_a_name() {
    assert_eq!(json!(Layout::SONYFLAKE), "time=39,sequence=8,machine=16,unit=10ms,epoch=1409529600000");
    for (name, layout) in Layout::presets() {
        assert_eq!(serde_json::from_value::<Layout>(json!(layout)).unwrap(), layout);
        assert_eq!(serde_json::from_value::<Layout>(json!(name)).unwrap(), layout);
    }
    let error = serde_json::from_value::<Layout>(json!("twiter")).unwrap_err();
    assert_eq!(error.to_string(), "twiter".parse::<Layout>().unwrap_err().to_string());
}

#[test]
fn a_decoded_id_is_a_map_that_knows_its_length() {
    let fields = [("unix_ms", 1_800_000_000_000), ("node", 34), ("datacenter", 1), ("worker", 2), ("sequence", 7)];
    let mut tokens = vec![Token::Map { len: Some(5) }];
    tokens.extend(fields.into_iter().flat_map(|(name, value)| [Token::Str(name), Token::U64(value)]));
    tokens.push(Token::MapEnd);
    let decoded = |layout: Layout| layout.decode(layout.compose(1_800_000_000_000, 34, 7).unwrap());
    serde_test::assert_ser_tokens(&decoded(Layout::TWITTER), &tokens);
    assert_eq!(json!(decoded(Layout::TSID)), json!({"unix_ms": 1_800_000_000_000_u64, "node": 34, "sequence": 7}));
}
