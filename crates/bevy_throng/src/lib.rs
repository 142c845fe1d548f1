//! Very many NPCs that walk, plan, talk and fight on a grid.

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
pub use tick::{ThrongSystems, ThrongTick, TickClock, run_tick};
pub use written::Name;
pub use zone::Zone;

/// What most games need.
pub mod prelude {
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
