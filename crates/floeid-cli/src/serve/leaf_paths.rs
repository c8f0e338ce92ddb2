//! Paths as Leaf's web framework reads them, which its clients may have come to rely on.

use std::collections::{HashMap, HashSet};
use std::sync::{PoisonError, RwLock};

use floeid_cluster::segment::{Error, ErrorKind, Row, Segments, Tag};

/// Enough for any real set of keys. Past it a key still works, but asks for the list of tags each time.
const MAX_REMEMBERED: usize = 1024;

/// The path's segments, without empty ones and without parameters such as `;jsessionid=1`.
pub fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').map(without_parameters).filter(|segment| !segment.is_empty())
}

fn without_parameters(segment: &str) -> &str {
    segment.split_once(';').map_or(segment, |(name, _)| name)
}

/// Leaf takes what follows a key's last dot for a file extension.
fn without_extension(key: &str) -> &str {
    key.rsplit_once('.').map_or(key, |(name, _)| name)
}

/// The keys that are no tag themselves, and the tag that each stands for.
#[derive(Default)]
pub struct Aliases(RwLock<HashMap<String, Tag>>);

impl Aliases {
    /// The tag named `key`; failing that, the one that Leaf would draw from.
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
        // Not keys with parameters, which differ for each session and would fill the map.
        if tag.name() != key && !key.contains(';') && aliases.len() < MAX_REMEMBERED {
            aliases.insert(key.to_owned(), tag.clone());
        }
        Ok(tag)
    }
}

/// A tag that Leaf never drew from, because it took the name for another tag's; and that other tag.
pub fn shadowed_tag(rows: &[Row]) -> Option<(&str, &str)> {
    let tags: HashSet<_> = rows.iter().map(Row::tag).collect();
    let mut pairs = rows.iter().map(|row| (row.tag(), without_extension(row.tag())));
    pairs.find(|(tag, stem)| tag != stem && tags.contains(stem))
}
