//! Which tags exist.
//!
//! A name is looked up in a list of the table's tags, never in SQL. So an unknown name leaves nothing behind, and a
//! name matches exactly or not at all, as in Leaf, whatever the database's collation.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::leaf_alloc::LeafAlloc;
use super::{Error, ErrorKind};

/// Unknown names get this many fresh lists at once, then one for each `INTERVAL`.
const BURST: u32 = 8;
const INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Directory(Mutex<Listing>);

struct Listing {
    /// The spellings in the table, by their lower case without spaces at the ends.
    tags: HashMap<String, Vec<String>>,
    fault: Option<Error>,
    /// A question asked before this moment is answered without another list.
    answers_until: Option<Instant>,
    /// When the lists taken so far will have been paid for.
    paid_at: Instant,
}

impl Directory {
    pub(super) fn new() -> Self {
        Self(Mutex::new(Listing { tags: HashMap::new(), fault: None, answers_until: None, paid_at: Instant::now() }))
    }

    pub(super) async fn confirm(&self, table: &LeafAlloc, tag: &str) -> Result<(), Error> {
        let asked = Instant::now();
        let mut listing = self.0.lock().await;
        let outdated = listing.answers_until.is_none_or(|until| until <= asked);
        if !listing.has(tag) && outdated && listing.paid_at < asked + BURST * INTERVAL {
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
        self.paid_at = self.paid_at.max(started) + INTERVAL;
        match table.tags().await {
            Ok(tags) => {
                self.tags.clear();
                tags.into_iter().for_each(|tag| self.add(tag));
                (self.fault, self.answers_until) = (None, Some(started));
            }
            // Those who queued behind a timeout share it, instead of each waiting out their own.
            Err(error) => (self.fault, self.answers_until) = (Some(error), Some(Instant::now())),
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

fn folded(tag: &str) -> String {
    tag.trim().to_lowercase()
}
