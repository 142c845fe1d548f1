//! Sending agents to other worlds, such as those of other servers.
//!
//! Zones that must not affect each other each get a world of their own, since the clock, the ids and
//! the budgets for routes and plans belong to a world. Give each another [`IdRange`](crate::IdRange)
//! and a [`ZoneName`](crate::zone::ZoneName), and join them with named portals.
//!
//! ```
//! # use {bevy_app::App, bevy_ecs::{prelude::*, system::RunSystemOnce}};
//! use bevy_throng::{IdRange, prelude::*, run_tick, save::Ids, travel::*, zone::*};
//!
//! let [mut town, mut cave] = [(1, "town"), (2, "cave")].map(|(number, name)| {
//!     let (mut app, mut settings) = (App::new(), ThrongSettings::default());
//!     settings.ids = IdRange::new(number).unwrap();
//!     app.add_plugins(ThrongPlugins::new(settings));
//!     let zone = (Zone::new(Grid::open(9, 9).unwrap()), ZoneName::new(name).unwrap());
//!     let zone = app.world_mut().spawn(zone).id();
//!     (std::mem::take(app.world_mut()), zone)
//! });
//! let hero = town.0.spawn(Agent::at(Cell::new(0, 0))).id();
//! town.0.spawn((Agent::at(Cell::new(0, 1)), TravelsWith(hero)));
//! let exit = Address { zone: ZoneName::new("cave")?, cell: Cell::new(4, 4) };
//! town.0.run_system_once(move |mut orders: Orders| {
//!     orders.edit(town.1, MapEdit::OpenNamedPortal(Cell::new(3, 0), exit.clone()));
//!     orders.start(hero, Leave::by(Cell::new(3, 0))).unwrap();
//! }).unwrap();
//! (0..20).for_each(|_| run_tick(&mut town.0));
//!
//! let leaving: Vec<_> = town.0.resource_mut::<Messages<Leaving>>().drain().collect();
//! let party = Save::take_agent(&mut town.0, leaving[0].agent)?;
//! let arrived = party.load_agent(&mut cave.0, Ids::Keep, cave.1, leaving[0].to.cell)?;
//! assert_eq!(arrived.agents.len(), 2);
//! # Ok::<(), BevyError>(())
//! ```
//!
//! The crate `throng_cluster` does all this across servers, and survives their crashes.

mod leave;
mod party;

pub use leave::{Leave, Leaving};
pub use party::{Entourage, TravelsWith};

use crate::{
    action::ActionAppExt,
    agent::AgentId,
    population::AgentStore,
    save::Save,
    state::{LoadError, StoreAppExt},
    tick::{ThrongSystems::Act, TickAppExt, Turn},
};
use bevy_app::prelude::*;

const TURN: Turn = Turn::WORK.then("travel");

/// Runs [`Leave`], and saves [`TravelsWith`].
pub struct TravelPlugin;

impl Plugin for TravelPlugin {
    fn build(&self, app: &mut App) {
        app.add_action::<Leave>()
            .save_message::<Leaving>()
            .add_turn(Act, TURN, leave::leave)
            .add_store::<party::PartyStore>();
    }
}

impl Save {
    /// The ids of the agents that it holds, in order. It needs no world and none of the game's types.
    pub fn agent_ids(&self) -> Result<Vec<AgentId>, LoadError> {
        Ok(self.record::<AgentStore>()?.agent_ids().collect())
    }
}
