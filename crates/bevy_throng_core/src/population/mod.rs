//! Whole agents: spawning them, taking them into and out of the model, and reading them.

mod activity;
mod agents;
mod bundle;
mod lifecycle;
mod record_v1;
mod restore;
mod store;

pub use activity::Activity;
pub use agents::{AgentInfo, Agents, Page};
pub use bundle::{AgentBundle, MAX_AGENTS};
pub(crate) use lifecycle::build;
#[cfg(feature = "save")]
pub(crate) use store::AgentStore;

const TURN: crate::tick::Turn = crate::tick::Turn::AGENTS;
