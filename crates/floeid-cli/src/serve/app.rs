//! What the handlers share: the two sources of IDs, and a count of what each gave.

use floeid::{Generator, Id};
use floeid_cluster::segment::{Segments, Tag};
use prometheus_client::metrics::counter::Counter;

use super::client::Client;
use super::leaf_paths::Aliases;
use super::refusal::Refusal;
use super::turns::Turns;

pub struct App {
    pub ids: Generator,
    pub segments: Option<Segments>,
    pub snowflakes_issued: Counter,
    pub segment_ids_issued: Counter,
    turns: Turns,
    leaf_aliases: Aliases,
}

impl App {
    pub fn new(ids: Generator, segments: Option<Segments>) -> Self {
        Self {
            ids,
            segments,
            snowflakes_issued: Counter::default(),
            segment_ids_issued: Counter::default(),
            turns: Turns::default(),
            leaf_aliases: Aliases::default(),
        }
    }

    pub async fn snowflake(&self) -> Result<Id, Refusal> {
        let id = self.turns.one(&self.ids).await?;
        self.snowflakes_issued.inc();
        Ok(id)
    }

    pub async fn snowflakes(&self, count: usize, client: &Client) -> Result<impl Iterator<Item = Id> + use<>, Refusal> {
        // Boxed, because every connection keeps room for this function's future.
        let batches = Box::pin(self.turns.many(&self.ids, count, client)).await?;
        self.snowflakes_issued.inc_by(count as u64);
        Ok(batches.into_iter().flatten())
    }

    pub async fn segment_id(&self, tag: &str) -> Result<Id, Refusal> {
        self.draw_from(self.tag(tag).await?).await
    }

    pub async fn leaf_segment_id(&self, key: &str) -> Result<Id, Refusal> {
        self.draw_from(self.leaf_aliases.tag(self.segments()?, key).await?).await
    }

    async fn draw_from(&self, tag: Tag) -> Result<Id, Refusal> {
        let id = tag.next_id_async().await?;
        self.segment_ids_issued.inc();
        Ok(id.into())
    }

    pub async fn segment_ids(&self, tag: &str, count: usize) -> Result<impl Iterator<Item = Id> + use<>, Refusal> {
        let ids = self.tag(tag).await?.next_batch_async(count).await?;
        self.segment_ids_issued.inc_by(count as u64);
        Ok(ids.map(Id::from))
    }

    pub async fn tag(&self, name: &str) -> Result<Tag, Refusal> {
        Ok(self.segments()?.tag_async(name).await?)
    }

    fn segments(&self) -> Result<&Segments, Refusal> {
        self.segments.as_ref().ok_or_else(Refusal::segments_off)
    }

    pub fn open_tags(&self) -> Vec<Tag> {
        self.segments.as_ref().map(Segments::open_tags).unwrap_or_default()
    }
}
