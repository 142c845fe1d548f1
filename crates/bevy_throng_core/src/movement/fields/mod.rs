//! Fields that last: one search outwards from a goal serves all who go there, in any later tick.

mod cache;
mod read;
mod record_v1;
mod sharing;
mod store;

pub(super) use cache::{FieldCache, KeptField, mend, tidy};
pub use read::{FieldView, Fields};
pub(super) use sharing::{FieldBudget, FieldSharing};
pub(super) use store::FieldStore;
