//! Moving many agents at once: to places in a formation, and along one field.

mod formation;
mod march;
pub(super) mod shared;

pub use formation::Formation;
pub use march::March;
pub(super) use march::{PendingMarches, assign_places};
