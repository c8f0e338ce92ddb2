//! The errors for a damaged layout or note. Just deleting one, as is done with a record, could let IDs repeat.

use floeid::store::{StoreError, StoreErrorKind};

/// With no layout stored, the next generator would pin its own, whatever it is.
pub(super) fn layout(fault: &str) -> StoreError {
    let message = format!(
        "the layout is damaged: {fault}. Delete it, and start first a generator with the layout and epoch that this \
         service has always had"
    );
    StoreError::new(StoreErrorKind::Damaged, message)
}

/// The note holds the floor that `after` set, and the end of a period of caution.
pub(super) fn note(fault: &str) -> StoreError {
    let message = format!(
        "the note is damaged: {fault}. Stop every generator of this service, wait the longest lease plus 20 s, and delete \
         the note. If the service was ever started with `after`, give that again at the next start"
    );
    StoreError::new(StoreErrorKind::Damaged, message)
}
