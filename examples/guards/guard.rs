//! What a guard decides, and the one action that the plugin does not have.

use crate::thief::Thief;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use serde::{Deserialize, Serialize};

/// The thief, for as long as the guard sees him.
pub const QUARRY: Fact<Option<Target>> = Fact::new("quarry");
/// The cell where he was last seen or heard, until the guard gets there.
pub const CLUE: Fact<Option<Target>> = Fact::new("clue");
/// The plan counts the legs of the round, and the game looks up where the next one leads.
const LEG: Fact<i32> = Fact::new("leg");
const WAYPOINT: Fact<Option<Target>> = Fact::new("waypoint");

const REACH: u16 = 1;

pub fn plugin(app: &mut App) {
    app.add_action::<Arrest>()
        .save_component::<Guard>()
        .add_systems(ThrongTick, arrest.in_set(ThrongSystems::Act))
        .add_systems(ThrongTick, look_up_waypoint.in_set(ThrongSystems::Sense));
}

pub fn domain() -> Domain {
    let chase = Method::new("chase")
        .during(QUARRY.is_set())
        .then(Step::go_to(QUARRY.aim()).within(REACH).running())
        .then(Step::act(Arrest).at(QUARRY.aim()));
    let search = Method::new("search")
        .when(CLUE.is_set())
        .then(Step::go_to(CLUE.aim()).running())
        .then(CLUE.clear())
        .then(Step::wait(1.0, 2.0));
    // The wait also gives `look_up_waypoint` its turn before the next leg.
    let patrol = Method::new("patrol")
        .when(WAYPOINT.is_set())
        .then(Step::go_to(WAYPOINT.aim()))
        .then(LEG.increase(1))
        .then(Step::wait(0.5, 1.5));
    // An earlier method interrupts a later one as soon as it applies.
    let watch = Compound::ordered("keep watch")
        .method(chase)
        .method(search)
        .method(patrol);
    Domain::new("guard")
        .fact(QUARRY)
        .fact(CLUE)
        .fact(LEG)
        .fact(WAYPOINT)
        .task(watch)
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Guard {
    pub round: Vec<Cell>,
}

impl Saved for Guard {
    const NAME: &'static str = "guard";
}

fn look_up_waypoint(guards: Query<(Entity, &Guard)>, minds: Minds, mut orders: Orders) {
    for (guard, Guard { round }) in &guards {
        let leg = minds.get(guard, LEG).unwrap_or(0) as usize;
        orders.set_fact(guard, WAYPOINT, Some(round[leg % round.len()].into()));
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Arrest;

impl Action for Arrest {
    const NAME: &'static str = "arrest";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];
}

fn arrest(
    mut arrests: Running<Arrest>,
    guards: Query<&Position>,
    thieves: Query<(&Thief, &Position)>,
    mut orders: Orders,
) {
    for arrest in arrests.iter_mut() {
        // The thief may have taken a step since the guard reached him.
        if let Some(Target::Agent(quarry)) = arrest.target()
            && let Ok((thief, there)) = thieves.get(quarry)
            && let Ok(here) = guards.get(arrest.agent())
            && here.distance(there).is_some_and(|cells| cells <= REACH)
        {
            info!("Caught at {}! Back to the hideout.", there.cell());
            orders.teleport(quarry, thief.hideout);
            orders.set_fact(arrest.agent(), CLUE, None);
        }
        // A miss is no failure, which would make the plan pass over the chase for a while.
        arrest.succeed();
    }
}
