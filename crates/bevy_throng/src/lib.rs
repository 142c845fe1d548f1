//! Very many NPCs that walk, plan, talk and fight on a grid.
//!
//! ```
//! use bevy_throng::prelude::*;
//! # use bevy_app::App;
//!
//! let mut app = App::new();
//! app.add_plugins(ThrongPlugins::default().with_map(Grid::open(64, 64)?));
//! app.world_mut().spawn((Agent::at(Cell::new(8, 8)), Mind::wander()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Logic ticks at 10 Hz inside `FixedUpdate`, in the schedule [`ThrongTick`], whose stages are the
//! [`ThrongSystems`]. Systems read agents through [`Agents`] and change them through [`Orders`].
//!
//! | To | See |
//! |---|---|
//! | Load and edit maps | [`zone`], [`nav`] |
//! | Walk, run and follow | [`movement`] |
//! | Add actions and slots | [`action`] |
//! | Let agents decide | [`plan`], [`place`], [`social`] |
//! | Run monsters | [`mob`], [`spatial`] |
//! | Draw agents | [`pose`] |
//! | Measure and verify | [`diagnostics`], [`state`] |
//!
//! # Why is my agent not moving?
//!
//! - [`Slots::last_failure`](action::Slots::last_failure) and [`ActionEnded`](action::ActionEnded)
//!   give the reason of a failed move; [`OrderRefused`] and [`Stranded`] give the others.
//! - [`Agents::intents`] shows whether something of higher priority has its legs.
//! - [`Minds::explain`](plan::Minds::explain) shows its plan and what it passed over. `None` means
//!   that no domain of that name has been added.
//! - Its zone's map may still be loading, or the app may lack Bevy's `TimePlugin`, without which no
//!   tick runs.
//! - If its [`Position`] changes and its picture does not, it lacks a
//!   [`PoseTransform`](pose::PoseTransform).

pub mod action;
mod agent;
mod agents;
mod assets;
pub mod diagnostics;
mod lifecycle;
pub mod mob;
pub mod movement;
mod names;
mod orders;
pub mod place;
pub mod plan;
mod plugin;
pub mod pose;
mod ron_text;
pub mod route;
#[cfg(feature = "save")]
pub mod save;
mod settings;
pub mod social;
pub mod spatial;
pub mod state;
mod tick;
mod written;
pub mod zone;

pub use agent::{Agent, AgentId, Position, ThrongRng};
pub use agents::{AgentInfo, Agents, Page};
pub use lifecycle::{AgentBundle, MAX_AGENTS};
pub use movement::{Displaced, Stranded};
pub use orders::{OrderError, OrderRefused, Orders};
pub use plugin::{CorePlugin, ThrongPlugins};
pub use ron_text::{check_format_version, parse_ron};
pub use settings::ThrongSettings;
pub use throng_nav as nav;
pub use tick::{AfterTick, ThrongSystems, ThrongTick, TickClock, run_tick};
pub use written::Name;
pub use zone::Zone;

/// What most games need.
pub mod prelude {
    #[cfg(feature = "save")]
    #[doc(no_inline)]
    pub use crate::save::{Save, SaveAppExt, Saved};
    #[doc(no_inline)]
    pub use crate::{
        Agent, AgentId, Agents, OrderError, Orders, Position, ThrongPlugins, ThrongSettings,
        ThrongSystems, ThrongTick, TickClock,
        action::{
            Action, ActionAppExt, ActionEnded, Criterion, Failure, IntentHandle, Running, Slot,
            Started, Stopped, Target, Task, Wait,
        },
        movement::{Follow, GoTo, Speed},
        nav::{Area, Cell, Grid, MoveClass, Terrain, formats::MapReader},
        plan::{DomainAppExt, Fact, Mind, Minds},
        pose::{Clip, Pose, PoseSystems, PoseTransform},
        zone::{MapEdit, Zone, ZoneMap, Zones},
    };
}
