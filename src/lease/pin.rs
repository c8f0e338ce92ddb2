//! One layout for each service: IDs of two layouts can be equal even on different nodes.

use std::time::Instant;

use crate::layout::Layout;
use crate::store::{Service, Store, StoreError, StoreErrorKind, envelope};

const KIND: &str = "floeid-layout";

/// Pins `layout` if the service is new, and refuses it if the service has another.
pub(super) fn check(
    store: &mut dyn Store,
    service: &Service,
    layout: &Layout,
    deadline: Instant,
) -> Result<(), StoreError> {
    let stored = store.pin_layout(service, &envelope::wrap(KIND, &layout.to_string()), deadline)?;
    let pinned: Layout = envelope::unwrap(KIND, &stored)
        .and_then(|text| text.parse().map_err(StoreError::damaged))
        .map_err(|error| error.at(format_args!("the layout record of service `{service}`")))?;
    if pinned == *layout {
        return Ok(());
    }
    let message = format!(
        "service `{service}` uses the layout {pinned}, but this generator has {layout}: use the same layout and epoch, \
         or another service name for a separate set of IDs"
    );
    Err(StoreError::new(StoreErrorKind::LayoutMismatch, message))
}
