//! Telling a move that came as close as it could from one that arrived.

use super::{MoveArgument, scratch::Walks};
use crate::{
    action::{
        IntentHandle, Target,
        goals::GoalLists,
        intent::{Intent, TargetKind},
    },
    agent::{AgentId, Position},
    state::SavedMessage,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::{Area, Cell, MoveClass};

/// A move that may end [as close as it can](super::GoTo::or_closest), such as a marcher's, has succeeded
/// without reaching its goal. It is sent in the tick of the move's end. A move that succeeds without
/// this message has arrived.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FellShort {
    /// Who.
    pub agent: Entity,
    /// The move, as its [`ActionEnded`](crate::action::ActionEnded) names it.
    pub handle: IntentHandle,
    /// Where it has stopped.
    pub at: Cell,
}

impl SavedMessage for FellShort {
    const NAME: &'static str = "movement.fell_short";
}

/// A move that has succeeded, wherever that was.
pub(super) struct MoveEnd {
    pub(super) id: AgentId,
    pub(super) handle: IntentHandle,
    pub(super) intent: Intent,
    pub(super) position: Position,
    pub(super) class: MoveClass,
}

impl MoveEnd {
    fn has_arrived(&self, zones: &Zones, lists: &GoalLists, is_solid: bool) -> bool {
        let (mut argument, own) = (MoveArgument::unpack(self.intent.argument), self.position);
        let is_in_zone = match self.intent.target() {
            Some(Target::InZone(zone, _)) => zone == own.zone,
            Some(Target::Agent(_)) => self.intent.aim.map == own.spot.map,
            _ => true,
        };
        let meets = is_solid && self.intent.target_kind == TargetKind::Agent;
        argument.range = argument.range.max(meets.into());
        let aim = [self.intent.aim.cell];
        let goals = lists
            .0
            .get(&self.handle)
            .map_or(&aim[..], |cells| &cells[..]);
        let is_there = |&goal: &Cell| {
            let view = zones.view(own.spot.map, self.class);
            view.is_some_and(|view| argument.is_met(view, own.cell(), Area::around(goal, 0)))
        };
        is_in_zone && !argument.is_cut_off && goals.iter().any(is_there)
    }
}

/// Runs before the ends are delivered, which drops the lists of goals.
pub(super) fn announce(
    mut walks: ResMut<Walks>,
    (zones, lists): (Res<Zones>, Res<GoalLists>),
    solids: Query<(), With<super::Solid>>,
    mut messages: MessageWriter<FellShort>,
) {
    let ends = walks
        .threads
        .iter_mut()
        .flat_map(|own| own.doubtful_ends.drain(..));
    let is_short =
        |end: &MoveEnd| !end.has_arrived(&zones, &lists, solids.contains(end.intent.agent));
    let mut short = Vec::from_iter(ends.filter(is_short));
    short.sort_by_key(|end| end.id);
    messages.write_batch(short.into_iter().map(|end| FellShort {
        agent: end.intent.agent,
        handle: end.handle,
        at: end.position.cell(),
    }));
}
