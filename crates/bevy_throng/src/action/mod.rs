//! Slots, intents, actions and tasks: how an agent does several things at once.
//!
//! An *intent* is a wish to run an action. It waits in the queue of every [`Slot`] that the action
//! needs, by priority and then by age, and starts when it can have them all. It interrupts a
//! running action of lower priority. A [`Task`] is one action or a tree of them.
//!
//! A game adds its own by implementing [`Action`].

pub(crate) mod actor;
#[cfg(feature = "save")]
mod carried;
mod check;
mod custom;
mod entry;
mod group;
mod handle;
mod inspect;
pub(crate) mod intent;
pub(crate) mod kinds;
pub(crate) mod ledger;
mod orders;
mod outcome;
pub(crate) mod pool;
pub(crate) mod record;
#[cfg(feature = "save")]
mod restore;
mod review;
pub(crate) mod slot;
mod store;
pub(crate) mod task;
mod typed;

pub(crate) use custom::OwnActionAppExt;
pub use custom::{Action, ActionAppExt, Running, RunningAction, Started, Stopped};
pub use handle::{IntentHandle, MAX_INTENTS};
pub use inspect::{IntentInfo, Timeline, TimelineEntry};
pub use intent::{IntentState, Owner};
pub use kinds::Clip;
pub(crate) use orders::cancel_later;
pub use outcome::{ActionEnded, Failure, Outcome, Reason};
pub use slot::{MAX_QUEUED, Slot, Slots};
pub use task::{Criterion, Target, Task, Wait};

use crate::{
    ThrongSettings,
    ThrongSystems::{Accept, CleanUp, Commands, FirstStep, Start, Think},
    diagnostics::Counters,
    state::StateAppExt,
    tick::{Phase, Settle, TickAppExt, Turn, take_in},
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use ledger::Ledger;
use pool::IntentPool;

/// How often an agent may think and start again within one tick. Actions that end as soon as
/// they start would otherwise never let the tick end.
const SETTLE_ROUNDS: usize = 3;

pub(crate) fn build(app: &mut App, settings: &ThrongSettings) {
    app.insert_resource(IntentPool::new(settings.max_intents))
        .init_resource::<kinds::ActionKinds>()
        .init_resource::<Ledger>()
        .init_resource::<ledger::GoalLists>()
        .init_resource::<group::Groups>()
        .add_tick_message::<ActionEnded>()
        .add_opening(Turn::Action, (store::collect_verdicts, take_in))
        .init_resource::<orders::Disowned>()
        .add_intake(Turn::First, orders::cancel_disowned)
        .add_intake(Turn::Last, ledger::deliver)
        .add_phase(Phase(Commands, Turn::Last), take_in)
        .add_phase(
            Phase(Accept, Turn::Action),
            (store::collect_verdicts, review::expire, group::accept),
        )
        .add_phase(Phase(CleanUp, Turn::Orders), take_in)
        .add_phase(Phase(Think, Turn::First), take_in)
        .add_settling_phase(Phase(Think, Turn::Action), || ledger::forget_endings)
        .add_settling_phase(Phase(Start, Turn::Action), || {
            (take_in, review::start, take_in)
        })
        .add_phase(Phase(FirstStep, Turn::Action), settle)
        .add_closing(Turn::Action, (store::collect_verdicts, take_in, tidy_pool))
        .add_store::<record::IntentStore>();
    #[cfg(feature = "save")]
    crate::save::carry::<ActionEnded>(app);
}

fn settle(world: &mut World) {
    let _span = tracing::info_span!("settle").entered();
    for _ in 0..SETTLE_ROUNDS {
        store::collect_verdicts(world);
        take_in(world);
        if !world.resource::<Ledger>().is_unsettled {
            return;
        }
        world.run_schedule(Settle);
    }
    take_in(world);
}

fn tidy_pool(pool: Res<IntentPool>, mut ledger: ResMut<Ledger>, mut counters: ResMut<Counters>) {
    for lane in ledger.lanes.iter_mut() {
        pool.give_back(&mut lane.free);
        counters.add("actions", std::mem::take(&mut lane.started));
        counters.add("failures", std::mem::take(&mut lane.failed));
    }
    counters.set("intents", pool.outstanding() as u64);
    counters.set("intent_capacity", pool.capacity() as u64);
    counters.set("bytes/intents", pool.memory() as u64);
}
