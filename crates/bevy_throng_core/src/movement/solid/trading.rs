//! Two friends trading places.

use super::{
    Solid, SolidFlags,
    conflicts::{AgentIndex, ConflictPass},
    sidestep::CHEAP,
};
use crate::{
    movement::{hits::SHORT, motion::MotionFlags},
    tick::{SUBTICKS, due::Due},
};
use throng_nav::{Direction, RouteStep};

/// Where two could trade, neither is pushed back by so many steps to make room.
const LONGEST_RETREAT: u16 = 3;

impl ConflictPass<'_, '_> {
    /// Whether a trade could settle it between these two, once both are ready.
    #[inline]
    pub(super) fn could_trade(
        &self,
        agent: AgentIndex,
        step: RouteStep,
        other: AgentIndex,
    ) -> bool {
        let is_small = |index| self.motion(index).class.side() == 1;
        let gates = &self.ground.layers.gates;
        let may_enter = |one, others| gates.at(self.spot(others), self.passer(one)).is_none();
        self.ground.may_trade
            && is_small(agent)
            && is_small(other)
            && !matches!(step, RouteStep::Portal(_))
            && (gates.is_empty() || may_enter(agent, other) && may_enter(other, agent))
    }

    /// Whether `other` could get out of the way of a step only by going far back.
    pub(super) fn is_in_passage(&self, other: AgentIndex, step: RouteStep) -> bool {
        let at = self.spot(other);
        let (RouteStep::Walk(way), Some(view)) = (
            step,
            self.ground.zones.view(at.map, self.motion(other).class),
        ) else {
            return false;
        };
        let has_side_room = |cell| {
            [2, 6]
                .into_iter()
                .any(|turn| view.can_step(cell, way.turned(turn)))
        };
        !way.is_diagonal()
            && !(0..LONGEST_RETREAT).any(|steps| has_side_room(at.cell.toward(way, steps)))
    }

    /// Trades with one who is ahead, or so many eighths of a turn off that, if it brings both nearer
    /// to their goals. Age does not count for this.
    pub(super) fn pass(&mut self, agent: AgentIndex, heading: Direction, turn: u8) -> Option<()> {
        let (from, class, way) = (
            self.spot(agent),
            self.motion(agent).class,
            heading.turned(turn),
        );
        let (step, back) = (RouteStep::Walk(way), way.turned(4));
        let other = self.holder(self.floor(from)?.at(from.cell.toward(way, 1)))?;
        (self.could_trade(agent, step, other) && self.is_ready(other)).then_some(())?;
        let RouteStep::Walk(others) = self.motion(other).route.next_step()? else {
            return None;
        };
        let (view, _) = self.ground.surface(from.map, class)?;
        let is_open = [0, 1, 7].iter().any(|&turn| others.turned(turn) == back)
            && self.motion(other).class == class
            && !self.solid(other).flags.contains(SolidFlags::IN_HAND)
            && !self.are_enemies(agent, other)
            && view.can_step(from.cell, way)
            && !self.is_squeeze(agent, step);
        is_open.then_some(())?;
        let mut cheap = |index, way, is_on_route: bool| match is_on_route {
            true => Some(None),
            false => (self
                .ahead(index)?
                .bend(way, &[])
                .filter(|bend| bend.excess <= CHEAP))
            .map(Some),
        };
        let bends = [
            (other, cheap(other, back, others == back)?),
            (agent, cheap(agent, way, turn == 0)?),
        ];
        for (index, bend) in bends {
            bend.inspect(|&bend| self.reroute(index, |route| bend.apply(route)));
        }
        self.change(other, Solid::stop_waiting);
        self.swap(agent, other);
        Some(())
    }

    /// Trades with one whom the agent outranks, wherever that one is going.
    pub(super) fn force_trade(
        &mut self,
        agent: AgentIndex,
        step: RouteStep,
        other: AgentIndex,
    ) -> Option<()> {
        let (from, there, class) = (self.spot(agent), self.spot(other), self.motion(other).class);
        let back = match step {
            RouteStep::Walk(direction) => RouteStep::Walk(direction.turned(4)),
            _ => RouteStep::Link(from.cell),
        };
        let is_allowed = self.could_trade(agent, step, other)
            && step.destination(from) == there
            && self.outranks(agent, other)
            && self.is_ready(other)
            && !self.is_squeeze(agent, step);
        (is_allowed && back.is_legal(self.ground.zones.atlas(), class, there)).then_some(())?;
        let next = self.motion(other).route.next_step();
        match back {
            _ if next == Some(back) => {}
            RouteStep::Walk(direction) => {
                let bend = self.ahead(other)?.bend(direction, &[])?;
                self.reroute(other, |route| bend.apply(route));
            }
            _ => self.reroute(other, |route| {
                [step, back]
                    .into_iter()
                    .for_each(|step| route.prepend(step, 1));
                (0, usize::from(SHORT))
            }),
        }
        self.swap(agent, other);
        Some(())
    }

    /// The next step of each leads to the other's cell.
    fn swap(&mut self, agent: AgentIndex, other: AgentIndex) {
        self.walk_on(agent);
        self.hurry(other, agent);
        self.memory.tally.trades += 2;
        // They pass each other half way, and take no other step in this tick.
        let end = { self.motion(agent).stride.end }.max(self.motion(other).stride.end);
        let end = end.max(u64::from(self.now) * SUBTICKS + 1);
        for index in [agent, other] {
            let motion = self.legs(index).motion;
            motion.stride.stretch_to(end);
            motion.flags.insert(MotionFlags::PASSING);
            let motion = self.motion(index);
            let (next, at) = (self.ground.next_due(motion), self.spot(index));
            self.floor(at).inspect(|floor| {
                floor.hold(self.entity(index), at.cell, motion.class, motion.step_end())
            });
            self.set_due(index, Due::at(next.unwrap_or(self.now + 1)));
        }
    }
}
