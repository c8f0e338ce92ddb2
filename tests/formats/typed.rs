//! Typed IDs are IDs in every way but their type.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use floeid::{Encoding, Id, TypedId};

/// It has no traits, and is neither `Send` nor `Sync`.
struct Order(#[allow(dead_code)] Rc<()>);
type OrderId = TypedId<Order>;

const FIRST: OrderId = OrderId::from_u64(393_826_547_217_232_108);

#[test]
fn the_label_costs_nothing_and_asks_nothing_of_its_type() {
    assert_eq!((size_of::<OrderId>(), align_of::<OrderId>()), (size_of::<u64>(), align_of::<u64>()));
    let ids = std::thread::spawn(|| [9, 10, 9, 2].map(OrderId::from_u64)).join().unwrap();
    assert_eq!(HashSet::from(ids).len(), 3);
    assert!(BTreeSet::from(ids).into_iter().map(OrderId::as_u64).eq([2, 9, 10]));
    assert!(ids[0] < ids[1] && ids[0] != ids[1]);
}

#[test]
fn its_text_and_numbers_are_those_of_an_id() {
    assert_eq!(format!("{FIRST:>20} {FIRST:?}"), "  393826547217232108 TypedId(393826547217232108)");
    assert_eq!("393826547217232108".parse(), Ok(FIRST));
    assert_eq!(FIRST.encode(Encoding::Base32), "0AXS751X00W7C");
    assert_eq!(OrderId::parse("0AXS751X00W7C", Encoding::Base32), Ok(FIRST));
    assert_eq!("12x".parse::<OrderId>().unwrap_err(), "12x".parse::<Id>().unwrap_err());

    assert_eq!(i64::try_from(FIRST).and_then(OrderId::try_from), Ok(FIRST));
    assert!(OrderId::try_from(-1_i64).is_err() && i64::try_from(OrderId::from_u64(1 << 63)).is_err());
    assert_eq!(Id::from(FIRST), FIRST.untyped());
}

#[cfg(feature = "serde")]
#[test]
fn its_json_is_that_of_an_id() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Forms {
        text: OrderId,
        #[serde(with = "floeid::as_number::typed")]
        number: OrderId,
        #[serde(with = "floeid::as_number::typed_option")]
        optional: Option<OrderId>,
    }

    let [text, number, optional] = [1, 2, 3].map(OrderId::from_u64);
    let forms = Forms { text, number, optional: Some(optional) };
    assert_eq!(serde_json::to_string(&forms).unwrap(), r#"{"text":"1","number":2,"optional":3}"#);
    assert_eq!(serde_json::from_str::<Forms>(r#"{"text":1,"number":"2","optional":3}"#).unwrap(), forms);
    assert!(serde_json::from_str::<OrderId>("1.0").is_err());
}
