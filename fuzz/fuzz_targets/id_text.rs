//! Any text, in every encoding, against a plain reader that counts in 128 bits.

#![no_main]

use floeid::{Encoding, Id, ParseIdErrorKind};

fn digit(c: char, encoding: Encoding) -> Option<(u128, u128)> {
    let (digits, c) = match (encoding, c.to_ascii_uppercase()) {
        (Encoding::Decimal, _) => ("0123456789", c),
        (Encoding::Hex, c) => ("0123456789ABCDEF", c),
        (Encoding::Base32, 'O') => return Some((0, 32)),
        (Encoding::Base32, 'I' | 'L') => return Some((1, 32)),
        (Encoding::Base32, c) => ("0123456789ABCDEFGHJKMNPQRSTVWXYZ", c),
        (Encoding::Base36, c) => ("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", c),
        (Encoding::Base58, _) => ("123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ", c),
        (Encoding::Base62, _) => ("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", c),
        _ => unimplemented!("{encoding} has no reference yet"),
    };
    Some((digits.find(c)? as u128, digits.len() as u128))
}

fn reference(text: &str, encoding: Encoding) -> Result<Id, (ParseIdErrorKind, usize)> {
    let digits: Vec<_> = (1..)
        .zip(text.chars())
        .map(|(position, c)| digit(c, encoding).ok_or((ParseIdErrorKind::Character(c), position)))
        .collect::<Result<_, _>>()?;
    let mut value = 0;
    for (position, (digit, radix)) in (1..).zip(digits) {
        value = u64::try_from(u128::from(value) * radix + digit).map_err(|_| (ParseIdErrorKind::Overflow, position))?;
    }
    if text.is_empty() { Err((ParseIdErrorKind::Empty, 1)) } else { Ok(value.into()) }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for &encoding in Encoding::ALL {
        let parsed = Id::parse(text, encoding);
        assert_eq!(parsed.map_err(|error| (error.kind(), error.position())), reference(text, encoding));
        match parsed {
            Ok(id) => assert_eq!(reference(&id.encode(encoding), encoding), Ok(id)),
            Err(error) => assert!(error.to_string().contains("position")),
        }
    }
});
