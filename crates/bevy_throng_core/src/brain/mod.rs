//! The fast lane: what the plugin's own minds and mobs are built on, for a brain of your own.
//!
//! A [`Brain`] is a component. [`Thinkers`] wakes the agents that have it and are due, thinks for
//! them in parallel, and lets each start actions on the spot. What concerns others becomes
//! [`Decisions`], which a later system applies in order of id.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*};
//! use bevy_throng::{brain::*, prelude::*};
//!
//! #[derive(Component)]
//! struct Rambler;
//!
//! impl Brain for Rambler {
//!     const NAME: &'static str = "rambler";
//!     type Decision = ();
//!     type Scratch = ();
//! }
//!
//! fn ramble(mut ramblers: Thinkers<Rambler>, zones: Res<Zones>) {
//!     ramblers.think_due(|agent, _, ()| {
//!         if agent.is_waiting() {
//!             return None;
//!         }
//!         let goal = agent.random_cell(&zones, 10);
//!         let started = goal.and_then(|goal| agent.start(GoTo::new(goal)));
//!         // It is woken when the move ends. Without one, it tries again in a second.
//!         started.is_err().then(|| agent.tick() + 10)
//!     });
//! }
//!
//! App::new()
//!     .add_plugins(ThrongPlugins::default())
//!     .add_brain::<Rambler>()
//!     .add_think(Turn::GAME, ramble);
//! ```

mod actor;
mod actors;
mod data;
mod register;
mod thinker;
mod thinkers;

pub use crate::{
    action::{
        actor::Actor, alarm::Alarm, hold::Hold, intent::Intent, kinds::ActionKinds,
        pool::IntentPool, prepared::PreparedTask, refusal::Refusals, slots::Setback,
    },
    tick::{
        IntakeAgain, TickAppExt, Turn,
        by_key::ByKey,
        parallel::{PerThread, par_for_each},
        prefetch::Prefetch,
    },
};
pub use actors::Actors;
pub use data::ThinkData;
pub use register::{Brain, BrainAppExt};
pub use thinker::{Decisions, Thinker};
pub use thinkers::{Batch, Thinkers};
