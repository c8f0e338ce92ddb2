//! Reads `leaf_alloc` for the status page, at a limited rate.
//!
//! Each request gets the result of a read that began after it arrived, so it never sees old rows. Requests that wait
//! together share one read.

use std::sync::Arc;
use std::time::Duration;

use floeid_cluster::segment::{Row, Segments};
use tokio::sync::Mutex;
use tokio::time::Instant;

const BETWEEN_READS: Duration = Duration::from_millis(250);

type Rows = Result<Arc<[Row]>, String>;

#[derive(Default)]
pub struct RowsView(Mutex<Option<Read>>);

struct Read {
    began: Instant,
    /// `None` if the request that began the read was dropped before the rows came.
    rows: Option<Rows>,
}

impl RowsView {
    pub async fn rows(&self, segments: &Segments) -> Rows {
        let arrived = Instant::now();
        let mut latest = self.0.lock().await;
        match &*latest {
            Some(Read { began, rows: Some(rows) }) if *began >= arrived => return rows.clone(),
            Some(Read { began, .. }) => tokio::time::sleep_until(*began + BETWEEN_READS).await,
            None => {}
        }
        let read = latest.insert(Read { began: Instant::now(), rows: None });
        let rows = segments.rows_async().await.map(Arc::from).map_err(|error| error.to_string());
        read.rows.insert(rows).clone()
    }
}
