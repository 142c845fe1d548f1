//! Going through a portal that leads to a name.

use crate::{
    action::{Action, Failure, Orders, Running, Slot, Target, Task},
    agent::Position,
    movement::GoTo,
    zone::{Address, Zones},
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::Cell;

/// The action of going through the [named portal](crate::zone::MapEdit::OpenNamedPortal) that the agent
/// stands on, or beside. If its zone is in this world, that is a teleport; otherwise [`Leaving`] is
/// sent. It fails with [`Failure::NoTarget`] where there is no such portal.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Leave;

impl Action for Leave {
    const NAME: &'static str = "travel.leave";
    const SLOTS: &'static [Slot] = &[Slot::LEGS];
}

impl Leave {
    /// Walks up to the portal on a cell, and goes through it.
    pub fn by(entrance: Cell) -> Task {
        Task::sequence([GoTo::new(entrance).within(1).into(), Self.into()])
    }
}

/// An agent has gone through a portal to another world. It stays here until the game calls
/// [`Save::take_agent`](crate::save::Save::take_agent), which is best done right after this tick.
#[derive(Message, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Leaving {
    /// Who.
    pub agent: Entity,
    /// Where to.
    pub to: Address,
}

impl crate::state::SavedMessage for Leaving {
    const NAME: &'static str = "travel.leaving";
}

pub(super) fn leave(
    mut leaves: Running<Leave>,
    (zones, positions): (Res<Zones>, Query<&Position>),
    mut orders: Orders,
    mut leaving: MessageWriter<Leaving>,
) {
    for leave in leaves.iter_mut() {
        let agent = leave.agent();
        let Some(to) = positions
            .get(agent)
            .ok()
            .and_then(|at| exit_near(&zones, at))
        else {
            leave.fail(Failure::NoTarget);
            continue;
        };
        match zones.named(&to.zone) {
            Some(zone) => orders.teleport(agent, Target::InZone(zone, to.cell)),
            None => {
                _ = leaving.write(Leaving {
                    agent,
                    to: to.clone(),
                })
            }
        }
        leave.succeed();
    }
}

/// Beside it will do, or a solid agent that stood on a portal would shut it.
fn exit_near<'a>(zones: &'a Zones, at: &Position) -> Option<&'a Address> {
    let cells = [at.cell()].into_iter();
    let mut cells = cells.chain(throng_nav::Area::around(at.cell(), 1).cells());
    let grid = zones.grid(at.zone())?;
    cells.find_map(|cell| {
        let exit = zones.named_portal(at.zone(), cell);
        exit.filter(|_| grid.line_of_sight(at.cell(), cell))
    })
}
