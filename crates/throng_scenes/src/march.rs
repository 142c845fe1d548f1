//! Marching a squad to a place, where it stands in formation for a while.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::prelude::*;
use serde::{Deserialize, Serialize};

/// All are dismissed when nobody has arrived for so long.
const PARADE_SECONDS: u32 = 12;

/// Keeps a mind from walking off.
#[derive(Clone, Serialize, Deserialize)]
struct Parade;

impl Action for Parade {
    const NAME: &'static str = "parade";
    const SLOTS: &'static [Slot] = &[Slot::LEGS];
}

pub(crate) fn form_up(agents: &Agents, orders: &mut Orders, ids: &[AgentId], march: March) {
    let members = ids.iter().filter_map(|&id| Some(agents.by_id(id)?.entity));
    let members: Vec<_> = members.collect();
    if orders
        .march(members.iter().copied(), march.running())
        .is_ok()
    {
        members
            .into_iter()
            .for_each(|member| _ = orders.start(member, Parade));
    }
}

fn dismiss(mut parades: Running<Parade>, clock: Res<TickClock>) {
    if parades
        .iter_mut()
        .all(|own| own.ticks() >= PARADE_SECONDS * clock.rate())
    {
        parades.iter_mut().for_each(|own| own.succeed());
    }
}

pub(crate) fn build(app: &mut App) {
    app.add_action::<Parade>()
        .add_systems(ThrongTick, dismiss.in_set(ThrongSystems::Act));
}
