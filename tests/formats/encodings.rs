use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use fastrand::Rng;
use floeid::Encoding::{self, Base32, Base36, Base58, Base62, Decimal, Hex};
use floeid::{Id, ParseIdErrorKind};

use crate::random;

/// Each encoding's digits, and the width it pads to.
const SPECIFIED: [(Encoding, &str, usize); 6] = [
    (Decimal, "0123456789", 1),
    (Hex, "0123456789abcdef", 16),
    (Base32, "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 13),
    (Base36, "0123456789abcdefghijklmnopqrstuvwxyz", 1),
    (Base58, "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ", 1),
    (Base62, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 11),
];

fn by_long_division(mut value: u128, digits: &str, width: usize) -> String {
    let (radix, mut text) = (digits.len() as u128, String::new());
    while value > 0 || text.len() < width {
        text.insert(0, digits.as_bytes()[(value % radix) as usize].into());
        value /= radix;
    }
    text
}

fn fault(text: &str, encoding: Encoding) -> (ParseIdErrorKind, usize) {
    let error = Id::parse(text, encoding).expect_err(text);
    assert!(error.to_string().contains(&format!("position {}", error.position())), "{error}");
    (error.kind(), error.position())
}

#[test]
fn round_trips_and_agrees_with_long_division() {
    assert_eq!(SPECIFIED.map(|(encoding, ..)| encoding), Encoding::ALL);
    let mut rng = Rng::with_seed(1);
    for (encoding, digits, width) in SPECIFIED {
        let powers = (0..).map_while(|exponent| (digits.len() as u64).checked_pow(exponent));
        let edges = powers.flat_map(|power| [power - 1, power, power + 1]).chain([u64::MAX, 1 << 63]);
        for raw in edges.chain((0..10_000).map(|_| random::number(&mut rng))) {
            let text = Id::from(raw).encode(encoding);
            assert_eq!(text.as_str(), by_long_division(raw.into(), digits, width));
            assert_eq!(Id::parse(&text, encoding), Ok(raw.into()));
            let repadded = by_long_division(raw.into(), digits, 1 + raw as usize % 23);
            assert_eq!(Id::parse(&repadded, encoding), Ok(raw.into()), "{repadded}");
        }
    }
}

#[test]
fn padded_text_sorts_like_the_ids() {
    let mut rng = Rng::with_seed(2);
    let mut ids: Vec<Id> = (0..10_000).map(|_| random::number(&mut rng).into()).collect();
    ids.sort();
    for encoding in [Hex, Base32, Base62] {
        assert!(ids.iter().map(|id| String::from(id.encode(encoding))).is_sorted(), "{encoding}");
    }
}

#[test]
fn display_and_from_str_are_decimal() {
    assert_eq!(format!("{:>5}|{:<5}|", Id::from(42), Id::from(42).encode(Base36)), "   42|16   |");
    assert_eq!("18446744073709551615".parse(), Ok(Id::from(u64::MAX)));
}

#[test]
fn case_and_look_alikes() {
    assert_eq!(Id::parse("DeadBeef", Hex), Ok(0xdead_beef.into()));
    assert_eq!(Id::parse("Zz", Base36), Ok(1295.into()));
    assert_eq!(Id::parse("oOiIlLzzzzzzz", Base32), Id::parse("001111ZZZZZZZ", Base32));
    assert_ne!(Id::parse("a", Base58), Id::parse("A", Base58));
    assert_ne!(Id::parse("a", Base62), Id::parse("A", Base62));
}

#[test]
fn empty_text_is_refused() {
    for &encoding in Encoding::ALL {
        assert_eq!(fault("", encoding), (ParseIdErrorKind::Empty, 1));
    }
}

#[test]
fn every_foreign_character_is_found_at_every_position() {
    for (encoding, digits, _) in SPECIFIED {
        let accepted = |c: char| match encoding {
            Base58 | Base62 => digits.contains(c),
            Base32 => c.is_ascii_alphanumeric() && !"uU".contains(c),
            _ => digits.contains(c.to_ascii_lowercase()),
        };
        let widest = Id::from(u64::MAX).encode(encoding).len();
        // U+0131 has the low byte of '1'.
        for foreign in ('\0'..='\u{ff}').chain(['\u{131}', '１', '🧊']).filter(|&c| !accepted(c)) {
            for (len, index) in (widest - 2..=widest + 1).flat_map(|len| (0..len).map(move |index| (len, index))) {
                let text: String = (0..len).map(|at| if at == index { foreign } else { '1' }).collect();
                assert_eq!(fault(&text, encoding), (ParseIdErrorKind::Character(foreign), index + 1));
            }
        }
    }
}

#[test]
fn overflow_is_an_error_never_a_wrap() {
    let mut rng = Rng::with_seed(3);
    for (encoding, digits, width) in SPECIFIED {
        let widest = Id::from(u64::MAX).encode(encoding).len();
        for excess in [0].into_iter().chain((0..5000).map(|_| rng.u128(..) >> rng.u32(50..128))) {
            let (kind, position) = fault(&by_long_division((1 << 64) + excess, digits, width), encoding);
            assert_eq!(kind, ParseIdErrorKind::Overflow);
            assert!(position == widest || position == widest + 1);
        }
    }
    assert_eq!(fault("18446744073709551616", Decimal).1, 20);
    assert_eq!(fault("G000000000000", Base32).1, 13);
}

#[test]
fn names_ignore_case_and_an_unknown_one_lists_the_known() {
    for &encoding in Encoding::ALL {
        assert_eq!(encoding.to_string().to_uppercase().parse(), Ok(encoding));
    }
    let error = "base64".parse::<Encoding>().unwrap_err().to_string();
    assert_eq!(error, "unknown encoding \"base64\": use one of decimal, hex, base32, base36, base58, base62");
}

#[test]
fn signed_conversions_are_checked() {
    assert_eq!(i64::try_from(Id::from(i64::MAX as u64)), Ok(i64::MAX));
    assert_eq!(Id::try_from(0_i64), Ok(Id::from(0)));
    assert!(i64::try_from(Id::from(1 << 63)).unwrap_err().to_string().contains("9223372036854775808 doesn't fit"));
    assert!(Id::try_from(-1_i64).unwrap_err().to_string().contains("-1 is negative"));
}

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn nothing_allocates_not_even_an_error() {
    let before = ALLOCATIONS.get();
    for &encoding in Encoding::ALL {
        assert!(Id::parse(&black_box(Id::from(u64::MAX)).encode(encoding), encoding).is_ok());
        assert!(Id::parse(black_box("?"), encoding).is_err());
    }
    black_box(Box::new(0));
    assert_eq!(ALLOCATIONS.get() - before, 1, "only the box");
}
