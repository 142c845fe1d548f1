//! Walking and running along routes.

mod claims;
mod damage;
mod go_to;
pub(crate) mod motion;
mod orders;
mod random;
mod record;
#[cfg(feature = "save")]
mod restore;
mod routing;
mod speed;
pub(crate) mod walk;

pub use claims::ClaimsCell;
pub(crate) use damage::settle_on_open_cell;
pub use damage::{Displaced, Stranded};
pub(crate) use go_to::MoveArgument;
pub use go_to::{Follow, GoTo};
pub use motion::Motion;
pub(crate) use random::random_cell;
pub use speed::{Speed, SpeedError};
pub use walk::Stepped;

use crate::{
    ThrongSystems::{Act, Commands, Routes},
    state::StateAppExt,
    tick::{Phase, TickAppExt, Turn},
};
use bevy_app::App;

pub(crate) fn build(app: &mut App) {
    app.init_resource::<walk::Walks>()
        .init_resource::<claims::Claims>()
        .add_tick_message::<Stepped>()
        .add_tick_message::<Displaced>()
        .add_tick_message::<Stranded>()
        .add_phase(Phase(Commands, Turn::Agent), routing::take_found_routes)
        .add_intake(Turn::Movement, damage::check_agents)
        .add_phase(Phase(Act, Turn::Movement), (walk::step, walk::publish))
        .add_settling_phase(Phase(Routes, Turn::Movement), || {
            (
                routing::find_near_routes,
                routing::find_other_routes,
                routing::take_found_routes,
                walk::publish,
            )
        })
        .add_opening(Turn::Movement, routing::drop_void_requests)
        .add_closing(Turn::Movement, routing::drop_void_requests)
        .add_store::<record::MotionStore>();
}
