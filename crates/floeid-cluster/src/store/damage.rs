//! The errors for a damaged layout or note. Each needs advice of its own, as just deleting it could let IDs repeat.

use floeid::store::{StoreError, StoreErrorKind};

/// Once the layout is deleted, the next generator to start pins its own. So that generator must have the right layout.
pub(super) fn layout(fault: &str) -> StoreError {
    let message = format!(
        "the layout is damaged: {fault}. Delete it, and start first a generator with the layout and epoch that this \
         service has always had"
    );
    StoreError::new(StoreErrorKind::Damaged, message)
}

/// Deleting the note loses the end of a period of caution, and the floor that `after` set. The advice makes up for
/// both.
pub(super) fn note(fault: &str) -> StoreError {
    let message = format!(
        "the note is damaged: {fault}. Stop every generator of this service, wait the longest lease plus 20 s, and delete \
         the note. If the service was ever started with `after`, give that again at the next start"
    );
    StoreError::new(StoreErrorKind::Damaged, message)
}
