//! The bearer token.

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use subtle::ConstantTimeEq;

use crate::failure;

// No Debug: it is a secret.
pub struct Token(String);

impl Token {
    pub fn new(text: &str) -> anyhow::Result<Self> {
        // A secret read from a file often ends in a line break.
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            let cure = "give printable ASCII without spaces, or neither --token nor FLOEID_TOKEN";
            return Err(failure::usage(format_args!("the token is empty or can't stand in a header: {cure}")));
        }
        Ok(Self(text.to_owned()))
    }

    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        })
    }
}
