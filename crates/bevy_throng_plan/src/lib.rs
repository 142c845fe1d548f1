//! Minds: agents that plan with a hierarchical task network.
//!
//! A [`Domain`] has facts and compound tasks. A task has methods; a method has conditions and
//! steps; a step is another task, an action or an effect. A [`Mind`] plans the domain's first task,
//! carries the plan out, and plans it again.
//!
//! ```
//! # use bevy_throng::prelude::*;
//! const HUNGER: Fact<i32> = Fact::new("hunger");
//!
//! let domain = Domain::new("grazer").need(HUNGER, 20.0).task(
//!     Compound::ordered("live")
//!         .method(
//!             Method::new("graze")
//!                 .when(HUNGER.at_least(50))
//!                 .then(Step::wait(3.0, 5.0))
//!                 .then(HUNGER.set(0)),
//!         )
//!         .method(Method::new("roam").then(Step::go_to(Aim::random(8)))),
//! );
//! # let mut app = bevy_app::App::new();
//! # app.add_plugins(ThrongPlugins::default());
//! app.add_domain(domain)?;
//! app.world_mut().spawn((Agent::at(Cell::new(1, 1)), Mind::new("grazer")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "asset")]
mod asset;
mod builder;
mod compile;
mod compiled;
mod domains;
mod explain;
mod fact;
mod holds;
mod migration;
mod mind;
mod moved_cells;
mod names;
mod orders;
mod outline;
mod planner;
mod reconsider;
mod record_v1;
mod restore;
mod run;
#[cfg(feature = "sense")]
mod senses;
mod spec;
mod store;
mod stored_fact;
mod suspend;
mod terms;
mod think;
mod zone_news;

#[cfg(feature = "asset")]
pub use asset::DomainRefused;
pub use domains::DomainAppExt;
pub use explain::{Explanation, Minds, PlanLine, Progress, Rejection};
pub use fact::{Fact, FactValue, FactValueType};
pub use migration::{FactAppExt, OldFacts};
pub use mind::Mind;
pub use orders::PlanOrders;
pub use outline::{MethodOutline, MethodUse, TaskOutline};
#[cfg(feature = "sense")]
pub use senses::{FOE, FOE_LAST_SEEN, NOISE};
pub use spec::{Compound, Domain, Method, Step};
pub use suspend::{Drafted, PlanTaskExt};
pub use terms::{Aim, Argument, Condition};
pub use think::{PlanFailure, PlanSettings};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    TickAppExt,
    action::ActionAppExt,
    brain::{BrainAppExt, Turn},
    state::StoreAppExt,
};

/// When it does its work, within a stage.
pub const TURN: Turn = Turn::BRAINS.then("minds");

/// Runs [`Mind`]s, and loads [`Domain`]s from `.domain.ron` assets.
pub struct PlanPlugin;

impl Plugin for PlanPlugin {
    fn build(&self, app: &mut App) {
        domains::build(app);
        #[cfg(feature = "asset")]
        asset::build(app);
        #[cfg(feature = "sense")]
        senses::build(app);
        app.init_resource::<fact::ZoneFacts>()
            .init_resource::<PlanSettings>()
            .init_resource::<think::WorkSpent>()
            .add_brain::<Mind>()
            .add_action::<suspend::Suspend>()
            .add_observer(mind::thaw)
            .add_observer(moved_cells::follow)
            .add_observer(names::check_mind)
            .add_observer(suspend::wake::<Add>)
            .add_observer(suspend::wake::<Remove>)
            .watch_component::<Drafted>()
            .add_store::<suspend::DraftStore>()
            .add_think(TURN, think::think)
            .init_resource::<zone_news::ZoneNews>()
            .add_observer(zone_news::forget_zone)
            .add_intake(TURN, zone_news::has_news, zone_news::spread)
            .add_store::<store::MindStore>();
    }
}
