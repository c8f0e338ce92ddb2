//! Numbers to digits and back, in any radix.
//!
//! Both directions work on groups of four digits. Groups don't depend on each other, so the processor overlaps them.

use super::encoded::{CAPACITY, Encoded};
use super::error::ParseIdErrorKind;

pub(super) static DECIMAL: Alphabet<10, 100> = Alphabet::new(b"0123456789");
pub(super) static HEX: Alphabet<16, 256> = Alphabet::new(b"0123456789abcdef").ignoring_case();
pub(super) static BASE32: Alphabet<32, 1024> =
    Alphabet::new(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ").alias(b'O', 0).alias(b'I', 1).alias(b'L', 1).ignoring_case();
pub(super) static BASE36: Alphabet<36, 1296> = Alphabet::new(b"0123456789abcdefghijklmnopqrstuvwxyz").ignoring_case();
pub(super) static BASE58: Alphabet<58, 3364> =
    Alphabet::new(b"123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ");
pub(super) static BASE62: Alphabet<62, 3844> =
    Alphabet::new(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");

/// The value of a byte that is no digit. It is above any four digits, so one comparison checks a whole group.
const FOREIGN: u64 = 1 << 32;

/// What is wrong with a text, and at which byte.
type Fault = (ParseIdErrorKind, usize);

/// `PAIRS` is `RADIX` squared.
pub(super) struct Alphabet<const RADIX: usize, const PAIRS: usize> {
    pairs: [[u8; 2]; PAIRS],
    values: [u64; 256],
}

impl<const RADIX: usize, const PAIRS: usize> Alphabet<RADIX, PAIRS> {
    /// The digits in `u64::MAX`.
    const WIDTH: usize = u64::MAX.ilog(RADIX as u64) as usize + 1;
    const GROUP: u64 = (PAIRS * PAIRS) as u64;
    /// What the first digit of a full-width text counts.
    const TOP_PLACE: u64 = (RADIX as u64).pow(Self::WIDTH as u32 - 1);

    const fn new(digits: &[u8; RADIX]) -> Self {
        assert!(digits.is_ascii() && PAIRS == RADIX * RADIX && Self::WIDTH <= CAPACITY);
        let mut alphabet = Self { pairs: [[0; 2]; PAIRS], values: [FOREIGN; 256] };
        let mut pair = 0;
        while pair < PAIRS {
            alphabet.pairs[pair] = [digits[pair / RADIX], digits[pair % RADIX]];
            alphabet.values[digits[pair % RADIX] as usize] = (pair % RADIX) as u64;
            pair += 1;
        }
        alphabet
    }

    const fn alias(mut self, letter: u8, value: u64) -> Self {
        self.values[letter as usize] = value;
        self
    }

    const fn ignoring_case(mut self) -> Self {
        let mut letter = b'a';
        while letter <= b'z' {
            let (lower, upper) = (letter as usize, letter.to_ascii_uppercase() as usize);
            if self.values[lower] == FOREIGN {
                self.values[lower] = self.values[upper];
            }
            self.values[upper] = self.values[lower];
            letter += 1;
        }
        self
    }

    /// The value in exactly `WIDTH` digits.
    #[inline(always)]
    pub fn padded(&self, mut value: u64) -> Encoded {
        let mut bytes = [0; CAPACITY];
        for group in 0..Self::WIDTH.div_ceil(4) {
            let (end, digits) = (CAPACITY - 4 * group, (value % Self::GROUP) as u32);
            value /= Self::GROUP;
            bytes[end - 2..end].copy_from_slice(&self.pairs[(digits % PAIRS as u32) as usize]);
            if 4 * group + 2 < Self::WIDTH {
                bytes[end - 4..end - 2].copy_from_slice(&self.pairs[(digits / PAIRS as u32) as usize]);
            }
        }
        // SAFETY: every byte is 0 or one of the digits, which `new` checked to be ASCII.
        unsafe { Encoded::from_ascii_tail(bytes, Self::WIDTH) }
    }

    #[inline(always)]
    pub fn read(&self, text: &str) -> Result<u64, Fault> {
        // Real IDs have these two lengths. Each gets its own unrolled copy.
        let value = match text.as_bytes() {
            [first, rest @ ..] if rest.len() == Self::WIDTH - 1 => self.read_below_top(rest).and_then(|low| {
                let top = self.values[usize::from(*first)];
                if top <= u64::MAX / Self::TOP_PLACE { low.checked_add(top * Self::TOP_PLACE) } else { None }
            }),
            digits if digits.len() == Self::WIDTH - 1 => self.read_below_top(digits),
            _ => None,
        };
        value.map_or_else(|| self.read_digit_by_digit(text), Ok)
    }

    /// Fewer than `WIDTH` digits, which can't overflow. `None` if one is foreign.
    #[inline(always)]
    fn read_below_top(&self, digits: &[u8]) -> Option<u64> {
        let sum = |group: &[u8]| group.iter().fold(0, |sum, &b| sum * RADIX as u64 + self.values[usize::from(b)]);
        let (head, groups) = digits.as_rchunks::<4>();
        let mut value = sum(head);
        let mut all_bits = value;
        for group in groups {
            let group = sum(group);
            all_bits |= group;
            value = value.wrapping_mul(Self::GROUP).wrapping_add(group);
        }
        (all_bits < FOREIGN).then_some(value)
    }

    /// Any length. A foreign character is reported before an overflow, as the likelier cause.
    #[cold]
    fn read_digit_by_digit(&self, text: &str) -> Result<u64, Fault> {
        let digit = |byte: u8| self.values[usize::from(byte)];
        if text.is_empty() {
            return Err((ParseIdErrorKind::Empty, 0));
        }
        if let Some((index, foreign)) = text.char_indices().find(|&(_, c)| !c.is_ascii() || digit(c as u8) == FOREIGN) {
            return Err((ParseIdErrorKind::Character(foreign), index));
        }
        text.bytes().enumerate().try_fold(0_u64, |value, (index, byte)| {
            let next = value.checked_mul(RADIX as u64).and_then(|value| value.checked_add(digit(byte)));
            next.ok_or((ParseIdErrorKind::Overflow, index))
        })
    }
}
