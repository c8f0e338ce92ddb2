//! What a JSON schema says of an ID, whichever library writes the schema.

/// Not `Id`, which could replace a schema of the user's own.
pub(super) const NAME: &str = "SnowflakeId";
pub(super) const DESCRIPTION: &str =
    "A 64-bit ID in decimal. It is a string because JavaScript would round the number.";
pub(super) const PATTERN: &str = "^[0-9]{1,20}$";
pub(super) const EXAMPLE: &str = "393826547217232108";
