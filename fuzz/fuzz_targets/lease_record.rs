//! A stored record: any text either fails to parse or prints back as itself, and no damage reads as another record.
#![no_main]

mod checksum;

use checksum::with_checksum;
use floeid::store::{Holder, Record};
use libfuzzer_sys::fuzz_target;

type Fields<'a> = ([u64; 4], Option<(&'a str, &'a str, u32)>);

fuzz_target!(|input: (Fields, usize, u8, &str)| {
    let (([node, version, token, until], holder), place, byte, text) = input;
    let record = Record::new(node, version, token, until, holder.map(|(host, ip, pid)| Holder::new(host, ip, pid)));
    let mut stored = record.to_string().into_bytes();
    assert_eq!(String::from_utf8_lossy(&stored).parse().as_ref(), Ok(&record));

    let place = place % stored.len();
    assert!(String::from_utf8_lossy(&stored[..place]).parse::<Record>().is_err());
    let unchanged = std::mem::replace(&mut stored[place], byte) == byte;
    assert_eq!(String::from_utf8_lossy(&stored).parse::<Record>().is_ok(), unchanged);

    for text in [text.to_owned(), with_checksum(&format!("floeid-lease 1 {text}"))] {
        if let Ok(record) = text.parse::<Record>() {
            assert_eq!(record.to_string().parse(), Ok(record));
        }
    }
});
