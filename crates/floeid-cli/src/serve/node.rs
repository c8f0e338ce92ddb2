//! The server's generator, which exists only once a node is claimed. Requests are accepted before that.

use std::sync::OnceLock;

use floeid::{Generator, Status};
use tokio::sync::watch;

use super::refusal::Refusal;

pub struct Node {
    generator: OnceLock<Generator>,
    progress: watch::Sender<Progress>,
}

struct Progress {
    /// Whether a request for IDs waits for the claim, as opposed to being refused.
    holds_requests: bool,
    why_none: String,
}

impl Default for Node {
    fn default() -> Self {
        let progress = Progress { holds_requests: true, why_none: "the first claim is still under way".to_owned() };
        Self { generator: OnceLock::new(), progress: watch::Sender::new(progress) }
    }
}

impl Node {
    pub fn generator(&self) -> Option<&Generator> {
        self.generator.get()
    }

    pub fn status(&self) -> Option<Status> {
        self.generator().map(Generator::status)
    }

    /// The generator. Just after the start it is waited for, so that `floeid serve & curl` gets an ID.
    pub async fn claimed(&self) -> Result<&Generator, Refusal> {
        if let Some(generator) = self.generator() {
            return Ok(generator);
        }
        // Boxed, because every connection keeps room for this function's future.
        Box::pin(self.requests_are_no_longer_held()).await;
        self.generator().ok_or_else(Refusal::no_node)
    }

    pub async fn requests_are_no_longer_held(&self) {
        let _ = self.progress.subscribe().wait_for(|progress| !progress.holds_requests).await;
    }

    pub fn why_none(&self) -> String {
        self.progress.borrow().why_none.clone()
    }

    pub fn set_claimed(&self, generator: Generator) {
        let _ = self.generator.set(generator);
        self.stop_holding_requests();
    }

    pub fn set_failed(&self, why_none: String) {
        self.progress.send_replace(Progress { holds_requests: false, why_none });
    }

    pub fn stop_holding_requests(&self) {
        self.progress.send_modify(|progress| progress.holds_requests = false);
    }
}
