//! Knows which tags exist.
//!
//! A name is looked up in a list of all the table's tags, and never in a `WHERE` clause. So a name must match exactly,
//! as in Leaf, whatever the database's collation. An unknown name isn't remembered, and the table is listed again only
//! at a limited rate, so a flood of unknown names costs neither memory nor a query each.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::leaf_alloc::LeafAlloc;
use super::{Error, ErrorKind};

/// The rate limit on listing the tags: a budget of `BURST` listings, which regains one in each `INTERVAL`.
const BURST: u32 = 8;
const INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Directory(Mutex<Listing>);

struct Listing {
    /// The table's tags, grouped by their [`folded`] form, so that an error can point to a near miss.
    tags: HashMap<String, Vec<String>>,
    /// Why the last listing failed, if it did.
    fault: Option<Error>,
    /// A lookup that began before this time uses the last listing's outcome, and doesn't list the tags again.
    fresh_until: Option<Instant>,
    /// When the rate limit's budget will be full again. Each listing moves this on by `INTERVAL`.
    budget_full_at: Instant,
}

impl Directory {
    pub(super) fn new() -> Self {
        let listing = Listing { tags: HashMap::new(), fault: None, fresh_until: None, budget_full_at: Instant::now() };
        Self(Mutex::new(listing))
    }

    /// Fails unless the table has exactly this tag.
    pub(super) async fn confirm(&self, table: &LeafAlloc, tag: &str) -> Result<(), Error> {
        let asked = Instant::now();
        let mut listing = self.0.lock().await;
        let is_outdated = listing.fresh_until.is_none_or(|until| until <= asked);
        let has_budget = listing.budget_full_at < asked + BURST * INTERVAL;
        if !listing.has(tag) && is_outdated && has_budget {
            listing.refresh(table).await;
        }
        if listing.has(tag) { Ok(()) } else { Err(listing.refusal(tag)) }
    }

    pub(super) async fn add(&self, tag: String) {
        self.0.lock().await.add(tag);
    }
}

impl Listing {
    async fn refresh(&mut self, table: &LeafAlloc) {
        let started = Instant::now();
        self.budget_full_at = self.budget_full_at.max(started) + INTERVAL;
        match table.tags().await {
            Ok(tags) => {
                self.tags.clear();
                tags.into_iter().for_each(|tag| self.add(tag));
                self.fault = None;
                // The list has every tag that existed when the query started, and may lack a later one.
                self.fresh_until = Some(started);
            }
            Err(error) => {
                self.fault = Some(error);
                // The lookups that queued behind this one get the same error, and don't each wait for a timeout.
                self.fresh_until = Some(Instant::now());
            }
        }
    }

    fn add(&mut self, tag: String) {
        self.tags.entry(folded(&tag)).or_default().push(tag);
    }

    fn spellings(&self, tag: &str) -> &[String] {
        self.tags.get(&folded(tag)).map_or(&[], Vec::as_slice)
    }

    fn has(&self, tag: &str) -> bool {
        self.spellings(tag).iter().any(|spelling| spelling == tag)
    }

    fn refusal(&self, tag: &str) -> Error {
        match (&self.fault, self.spellings(tag)) {
            (Some(fault), _) => fault.clone(),
            (None, []) => Error::unknown_tag(tag),
            (None, [near, ..]) => {
                let message = format!("leaf_alloc has no tag {tag:?}, but it has {near:?}. Case and spaces count");
                Error::new(ErrorKind::UnknownTag, message)
            }
        }
    }
}

/// The tag in lower case, and without spaces at its ends.
fn folded(tag: &str) -> String {
    tag.trim().to_lowercase()
}
