//! What a JSON schema says of an ID, whichever library writes the schema.

/// Schemas are registered by name. The name `Id` could clash with one of the user's own types, and replace its schema.
pub(super) const NAME: &str = "SnowflakeId";
pub(super) const DESCRIPTION: &str =
    "A 64-bit ID in decimal. It is a string because JavaScript would round the number.";
pub(super) const PATTERN: &str = "^[0-9]{1,20}$";
pub(super) const EXAMPLE: &str = "393826547217232108";
