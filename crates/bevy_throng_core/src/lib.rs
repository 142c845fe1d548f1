//! The core of `bevy_throng`: ticks, agents, actions, zones, routes, movement and saves. A game
//! depends on that crate, which has all of this at the same paths, and the guide.

#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod action;
mod agent;
mod assembly;
#[cfg(feature = "asset")]
pub mod assets;
pub mod brain;
pub mod diagnostics;
pub mod life;
pub mod movement;
mod population;
pub mod pose;
pub mod route;
#[cfg(feature = "save")]
pub mod save;
pub mod spatial;
pub mod state;
mod text;
mod tick;
#[cfg(feature = "save")]
pub mod travel;
pub mod zone;

pub use action::{
    orders::Orders,
    refusal::{OrderError, OrderRefused},
};
pub use agent::{Agent, AgentId, Position, ThrongRng};
pub use assembly::{CorePlugin, prelude};
pub use population::{Activity, AgentBundle, AgentInfo, Agents, MAX_AGENTS, Page};
pub use text::names::{InternedName, NameTable};
pub use text::unknown::{NameKind, UnknownName, UnknownNames};
pub use tick::{
    AfterTick, IdRange, SUBTICKS, ThrongSettings, ThrongSystems, ThrongTick, TickAppExt, TickClock,
    TickSystems, elapsed, run_tick,
};

/// Grids, routes and map files, with no engine attached.
pub mod nav {
    pub use throng_maps as formats;
    pub use throng_nav::*;
}
