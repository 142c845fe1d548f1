//! Routes that go round traffic, danger and those who hold their ground.
//!
//! A move first gets the route that is best on the map alone. A solid agent then books it, which
//! makes it traffic for the others. Each tick looks over as many routes as its budget allows, and
//! replaces a stretch where another way is cheaper under those costs.

mod danger;
mod flow;
pub(super) mod layers;
pub(super) mod queue;
mod read;
mod record_v1;
mod review;
mod sheet;
pub(super) mod stage;
mod store;

pub use danger::DangerMap;
pub use flow::Flow;
pub use read::{Detour, DetourCause, Traffic};

use crate::{
    state::StoreAppExt,
    tick::{CoreAppExt, ThrongSystems::FirstStep, TickAppExt, Turn},
};
use bevy_app::App;

pub(super) fn build(app: &mut App) {
    app.init_resource::<queue::Steering>()
        .add_turn(
            FirstStep,
            Turn::SOLIDS,
            (danger::warn_walkers, stage::steer),
        )
        .add_observer(danger::follow_cells)
        .add_closing(Turn::SOLIDS, stage::take_in_routes)
        .add_store::<store::SteeringStore>()
        .add_store::<store::DangerStore>();
}
