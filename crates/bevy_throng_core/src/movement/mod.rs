//! Walking and running along routes, alone, in groups and through solid crowds.

mod backlog;
mod claims;
mod damage;
mod displacing;
mod fields;
mod following;
mod freeze;
mod gateways;
mod go_to;
mod group;
mod hits;
mod long_routes;
mod messages;
pub(crate) mod motion;
mod nook;
mod orders;
mod outside;
mod pending_route;
mod random;
mod record_v1;
mod requests;
mod restore;
mod routing;
pub(crate) mod scratch;
mod shortcuts;
mod shortfall;
pub(crate) mod solid;
mod speed;
mod splice;
mod steering;
mod store;
pub(crate) mod walk;
pub(crate) mod walkers;

pub use claims::ClaimsCell;
pub(crate) use displacing::settle_on_open_cell;
pub use fields::{FieldView, Fields};
pub use gateways::{Gateway, Gateways};
pub(crate) use go_to::MoveArgument;
pub use go_to::{Follow, GoTo};
pub use group::{Formation, March};
pub use messages::{Displaced, Stepped, Stranded};
pub use motion::Motion;
pub use outside::{CellFollowed, FollowsTransform};
pub(crate) use random::random_cell;
pub use shortfall::FellShort;
pub use solid::{Crowd, Solid, SolidSettings, Standoffs};
pub use speed::{Speed, SpeedError};
pub use steering::{DangerMap, Detour, DetourCause, Flow, Traffic};
pub use walk::step_time;

use crate::{
    state::StoreAppExt,
    tick::{
        CoreAppExt,
        ThrongSystems::{Act, Commands, Routes},
        TickAppExt, Turn,
    },
    zone::Zones,
};
use bevy_app::App;
use bevy_ecs::prelude::*;

const TURN: Turn = Turn::MOVEMENT;

pub(crate) fn build(app: &mut App) {
    let has_damage = |world: &World| {
        let zones = world.resource::<Zones>();
        zones.has_damage()
            || !zones.log.is_empty()
            || world.resource::<scratch::Walks>().has_displacements()
    };
    let find_routes = (
        routing::find_near_routes,
        requests::find_other_routes,
        requests::take_stock,
        walk::publish,
        shortfall::announce,
    );
    solid::build(app);
    steering::build(app);
    app.init_resource::<scratch::Walks>()
        .init_resource::<group::PendingMarches>()
        .init_resource::<claims::Claims>()
        .init_resource::<long_routes::LongRoutes>()
        .init_resource::<backlog::RouteBacklog>()
        .init_resource::<fields::FieldCache>()
        .init_resource::<shortcuts::Shortcuts>()
        .save_message::<Stepped>()
        .save_message::<Displaced>()
        .save_message::<Stranded>()
        .save_message::<FellShort>()
        .add_model_message::<CellFollowed>()
        .add_observer(freeze::freeze)
        .add_observer(freeze::thaw)
        .add_turn(
            Commands,
            TURN,
            (
                outside::follow_transforms.run_if(any_with_component::<FollowsTransform>),
                requests::take_found_routes,
                backlog::wake,
                shortcuts::look_for_shortcuts,
                requests::take_stock,
                shortfall::announce,
            ),
        )
        .add_intake(
            TURN,
            has_damage,
            (
                damage::check_agents,
                fields::mend,
                shortcuts::note_openings,
                solid::placing::place,
                displacing::announce,
                group::assign_places,
            ),
        )
        .add_turn(Act, TURN, (walk::step, walk::publish, shortfall::announce))
        .add_settling_turn(Routes, TURN, find_routes)
        .add_closing(
            TURN,
            (requests::take_stock, long_routes::keep_up, fields::tidy),
        )
        .add_store::<store::MotionStore>()
        .add_store::<nook::NookStore>()
        .watch_component::<FollowsTransform>()
        .add_store::<outside::FollowerStore>()
        .add_store::<backlog::BacklogStore>()
        .add_store::<fields::FieldStore>()
        .add_store::<shortcuts::ShortcutStore>();
}
