//! Lists the service's nodes for the status page.
//!
//! The listing shares its store with the lease's renewals, and must not hold them up. So its result is cached, its time
//! is limited, and the store isn't asked at all while renewals find it unavailable.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use floeid::Status;
use floeid::store::{Service, StoreErrorKind};
use tokio::sync::Mutex;

use super::shared_store::{SharedStore, StoreHandle};
use crate::fleet::Fleet;

/// A listing, or its failure, is shown for this long before the store is asked again.
const FRESH_FOR: Duration = Duration::from_secs(5);
const LONGEST_LISTING: Duration = Duration::from_secs(2);

type Listing = Result<Arc<Fleet>, String>;

pub struct FleetView {
    store: StoreHandle,
    /// Locked for as long as a listing runs, so there is one at a time.
    latest: Arc<Mutex<Option<(Instant, Listing)>>>,
}

impl FleetView {
    pub fn new(store: &SharedStore) -> Self {
        Self { store: store.handle(), latest: Arc::default() }
    }

    /// `status` is `None` until a node is claimed.
    pub async fn listing(&self, service: &Service, status: Option<&Status>) -> Listing {
        let mut latest = Arc::clone(&self.latest).lock_owned().await;
        if let Some((taken, listing)) = &*latest
            && taken.elapsed() < FRESH_FOR
        {
            return listing.clone();
        }
        let allowed = time_for_a_listing(status).ok_or("The store isn't asked while renewals fail.")?;
        let store = self.store.upgrade().ok_or("The server is stopping.")?;
        let service = service.clone();
        // The thread takes over the lock. So even if this request is dropped, no second listing starts meanwhile.
        let list = move || {
            let fleet = store.with(|store| Fleet::read(store, &service, Instant::now() + allowed));
            *latest = Some((Instant::now(), fleet.map(Arc::new).map_err(|error| error.to_string())));
        };
        thread::Builder::new().name("floeid-listing".into()).spawn(list).map_err(|error| error.to_string())?;
        // The lock comes free when the thread has stored its result.
        let latest = self.latest.lock().await;
        let (_, listing) = latest.as_ref().ok_or("The store couldn't be read.")?;
        listing.clone()
    }
}

/// How long a listing may occupy the store, and so delay a renewal. `None` if the store must not be asked at all.
fn time_for_a_listing(status: Option<&Status>) -> Option<Duration> {
    if status.and_then(Status::last_store_error).is_some_and(|error| error.kind() == StoreErrorKind::Unavailable) {
        return None;
    }
    let lease_left = status.and_then(Status::lease_left).filter(|left| !left.is_zero());
    Some(lease_left.map_or(LONGEST_LISTING, |left| LONGEST_LISTING.min(left / 4)))
}
