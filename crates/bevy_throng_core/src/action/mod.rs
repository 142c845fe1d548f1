//! Slots, intents, actions and tasks: how an agent does several things at once.
//!
//! An *intent* is a wish to run an action. It waits in the queue of every [`Slot`] that the action
//! needs, by priority and then by age, and starts when it can have them all. It interrupts a
//! running action of lower priority. A [`Task`] is one action or a tree of them.
//!
//! A game adds its own by implementing [`Action`].

pub(crate) mod actor;
pub(crate) mod alarm;
mod check;
mod clip;
mod codec;
pub(crate) mod columns;
mod criteria;
pub(crate) mod custom;
mod deliver;
mod event;
mod freeze;
mod gesture;
pub(crate) mod goals;
pub(crate) mod group;
mod handle;
pub(crate) mod hold;
mod inspect;
pub(crate) mod intent;
mod intent_orders;
mod kept_handles;
pub(crate) mod kind_id;
pub(crate) mod kinds;
mod ledger;
pub(crate) mod orders;
mod outcome;
pub(crate) mod owner;
mod packed;
pub(crate) mod passes;
pub(crate) mod pool;
pub(crate) mod prepared;
mod record_v1;
mod record_v2;
mod references;
pub(crate) mod refusal;
mod register;
mod restore;
mod review;
mod running;
mod saved_messages;
mod sleep;
mod slot;
pub(crate) mod slots;
mod store;
mod table;
mod table_hooks;
mod target;
pub(crate) mod task;
pub(crate) mod task_intent;
mod verdicts;

pub use clip::Clip;
pub use custom::{Action, Started, Stopped};
pub use gesture::Gesture;
pub use handle::{IntentHandle, MAX_INTENTS};
pub use inspect::{IntentInfo, TaskInfo, Timeline, TimelineEntry};
pub use intent::IntentState;
pub(crate) use intent_orders::Disowned;
pub(crate) use orders::Orders;
pub use outcome::{ActionEnded, Blocker, Failure, Outcome, Reason};
pub use owner::Owner;
pub use record_v1::TargetRecord;
pub(crate) use refusal::OrderError;
pub use register::ActionAppExt;
pub use running::{Running, RunningAction};
pub use slot::Slot;
pub use slots::{MAX_QUEUED, Slots};
pub use target::Target;
pub use task::{Criterion, Task, Wait};

use crate::{
    diagnostics::Counters,
    state::StoreAppExt,
    tick::{
        CoreAppExt, Settle, ThrongSettings,
        ThrongSystems::{Accept, CleanUp, Commands, FirstStep, Start, Think},
        TickAppExt, Turn, take_in,
    },
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use ledger::Ledger;
use pool::IntentPool;

const TURN: Turn = Turn::ACTIONS;

/// How often an agent may think and start again within one tick. Actions that end as soon as
/// they start would otherwise never let the tick end.
const SETTLE_ROUNDS: usize = 3;

pub(crate) fn build(app: &mut App, settings: &ThrongSettings) {
    orders::build(app);
    app.insert_resource(IntentPool::new(settings.max_intents))
        .init_resource::<kinds::ActionKinds>()
        .init_resource::<Ledger>()
        .init_resource::<Disowned>()
        .init_resource::<goals::GoalLists>()
        .init_resource::<group::Groups>()
        .init_resource::<table::TableRows>()
        .init_resource::<verdicts::Collected>()
        .save_message::<ActionEnded>()
        .add_observer(freeze::freeze)
        .add_observer(freeze::thaw)
        .add_opening(TURN, (verdicts::collect, take_in))
        .add_intake(
            Turn::FIRST,
            |world| !world.resource::<Disowned>().0.is_empty(),
            intent_orders::cancel_disowned,
        )
        .add_intake(
            Turn::LAST,
            |world| world.resource::<Ledger>().has_news(),
            deliver::deliver,
        )
        .add_turn(Commands, Turn::LAST, take_in)
        .add_turn(
            Accept,
            TURN,
            (verdicts::collect, review::expire, criteria::accept),
        )
        .add_turn(CleanUp, Turn::ORDERS, take_in)
        .add_turn(Think, Turn::FIRST, take_in)
        .add_think(TURN, forget_endings)
        .add_settling_turn(Start, TURN, (take_in, review::start, take_in))
        .add_turn(FirstStep, TURN, settle)
        .add_opening(
            Turn::FIRST,
            kinds::check_slot_names.run_if(resource_changed::<kinds::ActionKinds>),
        )
        .add_closing(TURN, (verdicts::collect, take_in, tidy_pool))
        .add_store::<kept_handles::KeptHandles>()
        .add_store::<sleep::SleepStore>()
        .add_store::<store::IntentStore>();
}

fn forget_endings(mut ledger: ResMut<Ledger>) {
    ledger.is_unsettled = false;
}

fn settle(world: &mut World) {
    let _span = tracing::info_span!("settle").entered();
    for _ in 0..SETTLE_ROUNDS {
        verdicts::collect(world);
        take_in(world);
        if !world.resource::<Ledger>().is_unsettled {
            return;
        }
        world.resource_mut::<Ledger>().is_settling = true;
        world.run_schedule(Settle);
        world.resource_mut::<Ledger>().is_settling = false;
    }
    take_in(world);
}

fn tidy_pool(pool: Res<IntentPool>, mut ledger: ResMut<Ledger>, mut counters: ResMut<Counters>) {
    for thread in ledger.threads.iter_mut() {
        pool.give_back(thread.free.drain(..));
        counters.add("actions", std::mem::take(&mut thread.started));
        counters.add("failures", std::mem::take(&mut thread.failed));
    }
    counters.set("intents", pool.outstanding() as u64);
    counters.set("intent_capacity", pool.capacity() as u64);
    counters.set("bytes/intents", pool.memory() as u64);
}
