//! What the pass asks about agents, and about the cells before them.

use super::{
    Solid, SolidFlags,
    conflicts::{AgentIndex, ConflictPass},
    rank::Rank,
    stance::Stance,
};
use crate::{
    movement::gateways::{Gateway, Passer},
    tick::elapsed,
};
use smallvec::SmallVec;
use throng_nav::{Cell, RouteStep, Spot};

impl ConflictPass<'_, '_> {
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

    /// Whether both belong to one march.
    #[inline]
    pub(super) fn are_comrades(&self, a: AgentIndex, b: AgentIndex) -> bool {
        self.solid(a).march != 0 && self.solid(a).march == self.solid(b).march
    }

    #[inline]
    pub(super) fn stance(&self, index: AgentIndex) -> Stance {
        let (actors, _, row) = self.columns(index);
        match self.stands(index) {
            true => Stance::of_one_who_stands(
                &self.solid(index),
                &actors.slots[row],
                self.hands,
                self.now,
            ),
            false => Stance::Free,
        }
    }

    pub(super) fn has_busy_hands(&self, index: AgentIndex) -> bool {
        let (actors, _, row) = self.columns(index);
        actors.slots[row].busy & self.hands != 0
    }

    #[inline]
    pub(super) fn has_trip(&self, index: AgentIndex) -> bool {
        self.solid(index).trip_since != Solid::NO_TRIP
    }

    /// Whether `a` may move `b` against its will, unless that one [bars](Self::bars) it.
    #[inline]
    pub(super) fn outranks(&self, a: AgentIndex, b: AgentIndex) -> bool {
        let rank = |index| Rank::of(&self.solid(index), self.motion(index).class);
        self.has_trip(a)
            && !self.solid(b).flags.contains(SolidFlags::IN_HAND)
            && (self.stands(b)
                || rank(a)
                    .cmp(&rank(b))
                    .then_with(|| self.id(a).cmp(&self.id(b)))
                    .is_lt())
    }

    /// For how many ticks it has come no nearer than it had been.
    #[inline]
    pub(super) fn stalled(&self, index: AgentIndex) -> u32 {
        match self.solid(index).stalled_since {
            0 => 0,
            since => elapsed(since, self.now),
        }
    }

    /// Whether `other` is about to step into cells that the agent covers.
    #[inline]
    pub(super) fn is_oncoming(&self, agent: AgentIndex, other: AgentIndex) -> bool {
        self.motion(other).route.next_step().is_some_and(|next| {
            let (own, to) = (self.spot(agent), next.destination(self.spot(other)));
            let body = self.motion(agent).class.footprint(own.cell);
            own.map == to.map
                && body
                    .intersection(self.motion(other).class.footprint(to.cell))
                    .is_some()
        })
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
        self.are_enemies(a, b)
            || match self.stance(b) {
                Stance::Free => false,
                Stance::AtWork => !self.solid(a).flags.contains(SolidFlags::INSISTS),
                Stance::Stunned | Stance::Holding => true,
            }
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
            && self.gate_against(agent, step).is_none()
    }

    #[inline]
    pub(super) fn passer(&self, agent: AgentIndex) -> Passer {
        let (_, legs, row) = self.columns(agent);
        legs.passer(row)
    }

    #[inline]
    pub(super) fn gate_against(&self, agent: AgentIndex, step: RouteStep) -> Option<Gateway> {
        let gates = &self.ground.layers.gates;
        (!gates.is_empty())
            .then(|| gates.against(self.spot(agent), step, self.passer(agent)))?
            .copied()
    }

    /// The cell in which an agent's route ends, if that is within so many steps and on its map.
    pub(super) fn end_within(&self, agent: AgentIndex, steps: usize) -> Option<Cell> {
        let (from, mut rest) = (self.spot(agent), self.motion(agent).route.steps());
        let end = rest
            .by_ref()
            .take(steps)
            .fold(from, |at, step| step.destination(at));
        (rest.next().is_none() && end.map == from.map && self.motion(agent).has_whole_route())
            .then_some(end.cell)
    }
}
