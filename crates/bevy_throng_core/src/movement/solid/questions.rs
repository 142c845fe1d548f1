//! What the pass asks about agents, and about the cells before them.

use super::{
    SolidFlags,
    traffic::{AgentIndex, Traffic},
};
use crate::tick::elapsed;
use smallvec::SmallVec;
use throng_nav::{Cell, RouteStep, Spot};

impl Traffic<'_, '_> {
    /// Whether its last step ends within this tick, so that it can take another.
    #[inline]
    pub(super) fn is_ready(&self, index: AgentIndex) -> bool {
        !self.motion(index).is_stepping(self.now)
    }

    #[inline]
    pub(super) fn stands(&self, index: AgentIndex) -> bool {
        self.motion(index).route.is_empty()
    }

    #[inline]
    pub(super) fn are_enemies(&self, a: AgentIndex, b: AgentIndex) -> bool {
        self.enmity
            .are_enemies(self.solid(a).faction, self.solid(b).faction)
    }

    /// Whether not even a friend may move it.
    #[inline]
    pub(super) fn is_fixed(&self, index: AgentIndex) -> bool {
        let (actors, _, row) = self.columns(index);
        self.stands(index) && {
            let (slots, solid) = (&actors.slots[row], self.solid(index));
            solid.holds_ground() || slots.busy & self.hands != 0 || slots.held_until > self.now
        }
    }

    /// Whether `a` may move `b`, if that is a friend and not fixed.
    #[inline]
    pub(super) fn outranks(&self, a: AgentIndex, b: AgentIndex) -> bool {
        let rank = |index| {
            (
                std::cmp::Reverse(self.motion(index).class.side()),
                self.solid(index).trip_since,
            )
        };
        !self.solid(b).flags.contains(SolidFlags::IN_HAND)
            && (self.stands(b)
                || rank(a)
                    .cmp(&rank(b))
                    .then_with(|| self.id(a).cmp(&self.id(b)))
                    .is_lt())
    }

    /// For how many ticks it has been unable to step.
    #[inline]
    pub(super) fn waited(&self, index: AgentIndex) -> u32 {
        match self.solid(index).waiting_since {
            0 => 0,
            since => elapsed(since, self.now),
        }
    }

    /// Whether `a` can only wait for `b` or go round it.
    #[inline]
    pub(super) fn bars(&self, a: AgentIndex, b: AgentIndex) -> bool {
        self.are_enemies(a, b) || self.is_fixed(b)
    }

    /// Those who hold the cells that an agent would cover.
    #[inline]
    pub(super) fn blockers(&self, agent: AgentIndex, to: Spot) -> SmallVec<[AgentIndex; 4]> {
        let (mut found, class) = (SmallVec::new(), self.motion(agent).class);
        let holder = |cell| {
            self.holder(self.floor(to)?.at(cell))
                .filter(|&holder| holder != agent)
        };
        match class.side() {
            1 => found.extend(holder(to.cell)),
            _ => class
                .footprint(to.cell)
                .cells()
                .filter_map(holder)
                .for_each(|holder| {
                    found.extend((!found.contains(&holder)).then_some(holder));
                }),
        }
        found
    }

    #[inline]
    pub(super) fn is_squeeze(&self, agent: AgentIndex, step: RouteStep) -> bool {
        let (from, class) = (self.spot(agent), self.motion(agent).class);
        matches!((step, self.floor(from)), (RouteStep::Walk(direction), Some(floor))
            if floor.is_squeeze(from.cell, direction, class, self.now))
    }

    #[inline]
    pub(super) fn is_free(&self, agent: AgentIndex, step: RouteStep) -> bool {
        let (to, class) = (step.destination(self.spot(agent)), self.motion(agent).class);
        self.floor(to)
            .is_some_and(|floor| floor.has_room(self.entity(agent), to.cell, class))
            && !self.is_squeeze(agent, step)
    }

    /// The cell in which an agent's route ends, if that is within so many steps and on its map.
    pub(super) fn end_within(&self, agent: AgentIndex, steps: usize) -> Option<Cell> {
        let (from, mut rest) = (self.spot(agent), self.motion(agent).route.steps());
        let end = rest
            .by_ref()
            .take(steps)
            .fold(from, |at, step| step.destination(at));
        (rest.next().is_none() && end.map == from.map).then_some(end.cell)
    }
}
