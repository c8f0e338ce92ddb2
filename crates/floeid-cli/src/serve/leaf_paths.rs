//! Reads paths as leniently as Leaf's web framework does, since Leaf's clients may rely on that.
//!
//! A *key* is the last part of the path `/api/segment/get/KEY`. Leaf turns a key into a tag by dropping any
//! `;parameters` and any `.extension`.

use std::collections::{HashMap, HashSet};
use std::sync::{PoisonError, RwLock};

use floeid_cluster::segment::{Error, ErrorKind, Row, Segments, Tag};

/// The most aliases that are remembered. Further keys still work, but each request then looks for its tag anew.
const MAX_REMEMBERED: usize = 1024;

/// The parts of the path between slashes, without empty ones and without parameters such as `;jsessionid=1`.
pub fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').map(without_parameters).filter(|part| !part.is_empty())
}

fn without_parameters(part: &str) -> &str {
    part.split_once(';').map_or(part, |(name, _)| name)
}

/// Leaf takes what follows a key's last dot for a file extension.
fn without_extension(key: &str) -> &str {
    key.rsplit_once('.').map_or(key, |(name, _)| name)
}

/// Remembers the keys that aren't tags themselves, and the tag that each stands for.
#[derive(Default)]
pub struct Aliases(RwLock<HashMap<String, Tag>>);

impl Aliases {
    /// The tag named `key`, or if there is none, the tag that Leaf would use for that key.
    pub async fn tag(&self, segments: &Segments, key: &str) -> Result<Tag, Error> {
        let stem = without_extension(without_parameters(key));
        if stem == key {
            return segments.tag_async(key).await;
        }
        if let Some(tag) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(key) {
            return Ok(tag.clone());
        }
        let mut found = segments.tag_async(key).await;
        for shorter in [without_parameters(key), stem].into_iter().filter(|name| *name != key) {
            if found.as_ref().is_err_and(|error| error.kind() == ErrorKind::UnknownTag) {
                found = segments.tag_async(shorter).await;
            }
        }
        let tag = found?;
        let mut aliases = self.0.write().unwrap_or_else(PoisonError::into_inner);
        // Keys with parameters aren't remembered: they differ for each session, and would fill the map.
        if tag.name() != key && !key.contains(';') && aliases.len() < MAX_REMEMBERED {
            aliases.insert(key.to_owned(), tag.clone());
        }
        Ok(tag)
    }
}

/// Finds a pair of tags such as `a.b` and `a`. For the key `a.b`, Leaf uses the tag `a`, but this server uses `a.b`.
pub fn shadowed_tag(rows: &[Row]) -> Option<(&str, &str)> {
    let tags: HashSet<_> = rows.iter().map(Row::tag).collect();
    let mut pairs = rows.iter().map(|row| (row.tag(), without_extension(row.tag())));
    pairs.find(|(tag, stem)| tag != stem && tags.contains(stem))
}
