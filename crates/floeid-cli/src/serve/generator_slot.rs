//! The place for the server's generator, which is empty until a node is claimed.
//!
//! Requests are accepted before that. At first, those for Snowflake IDs are *held*: they wait for the claim. Once the
//! claim has failed or the server has stopped waiting for it, they are refused instead.

use std::sync::OnceLock;

use floeid::{Generator, Status};
use tokio::sync::watch;

use super::refusal::Refusal;

pub struct GeneratorSlot {
    generator: OnceLock<Generator>,
    claim: watch::Sender<Claim>,
}

/// How the claim of a node is going.
struct Claim {
    /// Whether a request for IDs waits for the claim, as opposed to being refused.
    holds_requests: bool,
    /// Why there is no generator yet, for the status page.
    why_empty: String,
}

impl Default for GeneratorSlot {
    fn default() -> Self {
        let claim = Claim { holds_requests: true, why_empty: "the first claim is still under way".to_owned() };
        Self { generator: OnceLock::new(), claim: watch::Sender::new(claim) }
    }
}

impl GeneratorSlot {
    pub fn generator(&self) -> Option<&Generator> {
        self.generator.get()
    }

    pub fn status(&self) -> Option<Status> {
        self.generator().map(Generator::status)
    }

    /// The generator. While requests are held this waits for it, so that `floeid serve & curl` gets an ID.
    pub async fn claimed(&self) -> Result<&Generator, Refusal> {
        if let Some(generator) = self.generator() {
            return Ok(generator);
        }
        // Boxed to keep this function's future small, as every connection has room for one.
        Box::pin(self.until_requests_are_not_held()).await;
        self.generator().ok_or_else(Refusal::no_node)
    }

    pub async fn until_requests_are_not_held(&self) {
        let _ = self.claim.subscribe().wait_for(|claim| !claim.holds_requests).await;
    }

    pub fn why_empty(&self) -> String {
        self.claim.borrow().why_empty.clone()
    }

    pub fn set_claimed(&self, generator: Generator) {
        let _ = self.generator.set(generator);
        self.stop_holding_requests();
    }

    pub fn set_failed(&self, why_empty: String) {
        self.claim.send_replace(Claim { holds_requests: false, why_empty });
    }

    pub fn stop_holding_requests(&self) {
        self.claim.send_modify(|claim| claim.holds_requests = false);
    }
}
