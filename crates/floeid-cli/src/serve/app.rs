//! What the handlers share: the two sources of IDs, and a count of what each gave.

use floeid::{Generator, Id};
use floeid_cluster::segment::{Segments, Tag};
use prometheus_client::metrics::counter::Counter;

use super::refusal::Refusal;

pub struct App {
    pub ids: Generator,
    pub segments: Option<Segments>,
    pub snowflakes_issued: Counter,
    pub segment_ids_issued: Counter,
}

impl App {
    pub fn new(ids: Generator, segments: Option<Segments>) -> Self {
        Self { ids, segments, snowflakes_issued: Counter::default(), segment_ids_issued: Counter::default() }
    }

    pub async fn snowflake(&self) -> Result<Id, Refusal> {
        let id = self.ids.next_id_async().await?;
        self.snowflakes_issued.inc();
        Ok(id)
    }

    pub async fn snowflakes(&self, count: usize) -> Result<impl Iterator<Item = Id> + use<>, Refusal> {
        let ids = self.ids.next_batch_async(count).await?;
        self.snowflakes_issued.inc_by(count as u64);
        Ok(ids)
    }

    pub async fn segment_id(&self, tag: &str) -> Result<Id, Refusal> {
        let id = self.tag(tag).await?.next_id_async().await?;
        self.segment_ids_issued.inc();
        Ok(id.into())
    }

    pub async fn segment_ids(&self, tag: &str, count: usize) -> Result<impl Iterator<Item = Id> + use<>, Refusal> {
        let ids = self.tag(tag).await?.next_batch_async(count).await?;
        self.segment_ids_issued.inc_by(count as u64);
        Ok(ids.map(Id::from))
    }

    pub async fn tag(&self, name: &str) -> Result<Tag, Refusal> {
        Ok(self.segments.as_ref().ok_or_else(Refusal::segments_off)?.tag_async(name).await?)
    }

    pub fn open_tags(&self) -> Vec<Tag> {
        self.segments.as_ref().map(Segments::open_tags).unwrap_or_default()
    }
}
