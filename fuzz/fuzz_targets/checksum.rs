//! The checksum of stored texts, for the targets that make such texts. It is not a target itself.

/// Adds the checksum, so that the fuzzer gets past it to the fields.
pub fn with_checksum(line: &str) -> String {
    let hash =
        line.bytes().fold(0xcbf29ce484222325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100000001b3));
    format!("{line} check={hash:016x}")
}
