//! Jobs, items and hauling.
//!
//! Spawn a [`Job`], and the board gives it to the best [`Worker`] that asks for one. Nobody polls: a
//! worker asks once, by holding [`TakeJob`], and does its next best thing until there is work. Items
//! lie in a [`Stow`], and workers haul them to the best [`Storage`] that has room.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*, std::time::Duration};
//! use bevy_throng::{job::*, prelude::*, run_tick};
//!
//! let live = Compound::ordered("live")
//!     .method(TakeJob::any().method("work"))
//!     .method(Method::new("rest").then(Step::wait(5, 9)));
//! let mut app = App::new();
//! app.add_plugins(ThrongPlugins::default()).add_domain(Domain::new("settler").task(live))?;
//!
//! let world = app.world_mut();
//! let zone = world.spawn(Zone::new(MapReader::default().ascii(".....T")?)).id();
//! let fell = Job::new("chop", zone, Cell::new(5, 0)).taking(Duration::from_secs(2));
//! world.spawn(fell.yielding("log", 3).leaving(Terrain::GROUND));
//! world.spawn(Storage::stockpile(zone, Area::around(Cell::new(0, 0), 0)));
//! world.spawn((Agent::at(Cell::new(2, 0)), Mind::new("settler"), Worker::default()));
//!
//! (0..80).for_each(|_| run_tick(world));
//! let pile = Stow::Cell(zone, Cell::new(0, 0));
//! assert_eq!(world.resource::<Items>().amount(pile, "log"), 3);
//! # Ok::<(), BevyError>(())
//! ```

mod actions;
mod areas;
mod assigning;
mod backoff;
mod barrier;
mod board;
mod census;
mod changes;
mod check;
mod closure;
mod crews;
mod dispatcher;
mod enclosure;
mod errand;
mod hauling;
mod hindrance;
mod hold_ups;
mod intake;
mod items;
mod job;
mod leaving;
mod matching;
mod moved_cells;
mod names;
mod offers;
mod orders;
mod posting;
mod precedence;
mod prefetch;
mod reach;
mod read;
mod record_v1;
mod record_v2;
mod rematching;
mod restore;
mod saving;
mod shelves;
mod stack;
mod stops;
mod storage;
mod store;
mod supplies;
mod turns;
mod unknown_names;
mod view;
mod worker;

pub use actions::{Consume, DoJob, TakeJob};
pub use hindrance::Hindrance;
pub use items::Items;
pub use job::{Job, JobDone};
pub use names::{ItemKind, JobKind, Skill};
pub use orders::JobOrders;
pub use read::{Duty, JobCount, Jobs};
pub use stack::{Stack, Stow};
pub use storage::Storage;
pub use turns::TURN;
pub use worker::Worker;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    ThrongSystems::{Act, FirstStep, Start},
    TickAppExt,
    action::ActionAppExt,
    brain::BrainAppExt,
    life::Dead,
    spatial::Faction,
    state::{Frozen, StoreAppExt, Thawed},
};

/// Runs the job board, and keeps the [`Items`].
pub struct JobPlugin;

impl Plugin for JobPlugin {
    fn build(&self, app: &mut App) {
        app.save_message::<JobDone>();
        let is_used = |board: Res<board::Board>| board.is_used;
        app.add_action::<TakeJob>()
            .add_action::<Consume>()
            .add_action::<DoJob>()
            .add_message::<JobDone>()
            .init_resource::<board::Board>()
            .init_resource::<changes::Changes>()
            .init_resource::<Items>()
            .add_brain::<board::Board>()
            .add_observer(intake::note_switch::<Frozen>)
            .add_observer(intake::note_switch::<Thawed>)
            .add_observer(unknown_names::check_job)
            .add_observer(unknown_names::check_worker)
            .add_observer(unknown_names::check_storage)
            .add_observer(intake::note_standing::<Insert, Faction>)
            .add_observer(intake::note_standing::<Remove, Faction>)
            .add_observer(intake::note_standing::<Insert, Dead>)
            .add_observer(intake::note_lost_zone)
            .add_observer(moved_cells::follow)
            .add_intake(TURN, turns::has_work, turns::take_in)
            .add_turn(Act, TURN, actions::work.run_if(is_used))
            .add_turn(Start, TURN, turns::open_board.run_if(is_used))
            .add_turn(FirstStep, TURN, turns::close_board.run_if(is_used))
            .add_store::<store::JobStore>();
    }
}
