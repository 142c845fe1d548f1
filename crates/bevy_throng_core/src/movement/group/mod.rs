//! Moving many agents at once, to places in a formation.

mod formation;
mod march;

pub use formation::Formation;
pub use march::March;
pub(super) use march::{PendingMarches, assign_places};
