//! Moving a friend out of the way. It keeps its route, or goes back to where it stood.

use super::{
    Solid, SolidFlags,
    bend::{Ahead, Bend},
    floor::flanks,
    sidestep::SIDEWAYS,
    traffic::{AgentIndex, Traffic},
};
use crate::{movement::motion::MotionFlags, tick::due::Due};
use smallvec::SmallVec;
use throng_nav::{Area, Cell, Direction, RouteStep};

/// Where places cannot be traded, how many are pushed in a row.
const LONGEST_PUSH: u8 = 4;

/// Why somebody is being pushed.
#[derive(Clone, Copy)]
struct Shove {
    pusher: AgentIndex,
    /// The cells to clear.
    wanted: Area,
    /// Those that the pusher needs next.
    after: Option<Area>,
    /// The free one of the two cells that its diagonal brushes, if the other is held.
    last_flank: Option<Cell>,
    /// No trade could follow, so any way out will do.
    is_last_resort: bool,
}

impl Traffic<'_, '_> {
    /// Moves `other` towards being out of the cells that a step needs, if there is room beside it.
    pub(super) fn push_aside(&mut self, agent: AgentIndex, step: RouteStep, other: AgentIndex) {
        let (motion, from) = (self.motion(agent), self.spot(agent));
        let wanted = motion.class.footprint(step.destination(from).cell);
        let after = motion
            .route
            .spots(from)
            .nth(1)
            .map(|spot| motion.class.footprint(spot.cell));
        let last_flank = match (step, self.floor(from)) {
            (RouteStep::Walk(way), Some(floor)) if way.is_diagonal() => {
                let [left, right] = flanks(from.cell, way, motion.class);
                [(left, right), (right, left)]
                    .into_iter()
                    .find(|pair| floor.at(pair.1).is_held())
                    .map(|pair| pair.0)
            }
            _ => None,
        };
        let is_last_resort = !self.could_trade(agent, step, other);
        let shove = Shove {
            pusher: agent,
            wanted,
            after,
            last_flank,
            is_last_resort,
        };
        self.shove(other, shove, if is_last_resort { LONGEST_PUSH } else { 1 });
    }

    /// Returns whether `other` has moved. It may push others in turn, up to `reach` in all.
    fn shove(&mut self, other: AgentIndex, shove: Shove, reach: u8) -> bool {
        let (from, class) = (self.spot(other), self.motion(other).class);
        let Some((view, _)) = self.ground.surface(from.map, class) else {
            return false;
        };
        let overlap = |area: Area, cell| {
            let both = class.footprint(cell).intersection(area);
            both.map_or(0, |Area { min, max }| {
                (max.x - min.x + 1) * (max.y - min.y + 1)
            })
        };
        let ways = Direction::ALL.into_iter().filter(|&way| {
            view.can_step(from.cell, way)
                && shove.last_flank != Some(from.cell.toward(way, 1))
                && overlap(shove.wanted, from.cell.toward(way, 1))
                    < overlap(shove.wanted, from.cell)
        });
        let is_on_path = |way| {
            shove
                .after
                .is_some_and(|after| overlap(after, from.cell.toward(way, 1)) > 0)
        };
        let free = ways
            .clone()
            .filter(|&way| self.is_free(other, RouteStep::Walk(way)));
        let free: SmallVec<[_; 8]> = free
            .filter(|&way| shove.is_last_resort || !is_on_path(way))
            .collect();
        if free.is_empty() && reach == 1 {
            return false;
        }
        let ahead = Ahead::new(view, from.cell, &self.motion(other).route);
        let price = |bend: &Bend| (is_on_path(bend.direction), bend.excess);
        let mut best = free
            .into_iter()
            .filter_map(|way| ahead.bend(way, &[]))
            .min_by_key(price);
        best.take_if(|bend| !shove.is_last_resort && !self.stands(other) && bend.excess > SIDEWAYS);
        if best.is_none() && reach > 1 {
            self.change(other, |solid| solid.flags.insert(SolidFlags::IN_HAND));
            let mut straight = ways.filter(|way| !way.is_diagonal());
            let way = straight.find(|&way| self.make_room(other, way, shove, reach - 1));
            self.change(other, |solid| solid.flags.remove(SolidFlags::IN_HAND));
            best = way.and_then(|way| ahead.bend(way, &[]));
        }
        let Some(best) = best else { return false };
        self.memory.tally.pushes += 1;
        self.reroute(other, |route| best.apply(route));
        self.hurry(other, shove.pusher);
        true
    }

    /// Pushes on the one who stands where `pushed` could go.
    fn make_room(&mut self, pushed: AgentIndex, way: Direction, shove: Shove, reach: u8) -> bool {
        let to = RouteStep::Walk(way).destination(self.spot(pushed));
        let [next] = self.blockers(pushed, to)[..] else {
            return false;
        };
        let wanted = self.motion(pushed).class.footprint(to.cell);
        self.is_ready(next)
            && self.outranks(shove.pusher, next)
            && !self.bars(pushed, next)
            && !self.are_enemies(shove.pusher, next)
            && self.shove(next, Shove { wanted, ..shove }, reach)
            && self.is_free(pushed, RouteStep::Walk(way))
    }

    /// Has one who is moved take its next step no slower than the one who moves it, and only that step.
    pub(super) fn hurry(&mut self, moved: AgentIndex, mover: AgentIndex) {
        let (has_trip, tick_rate) = (
            self.solid(moved).trip_since != Solid::NO_TRIP,
            self.ground.tick_rate,
        );
        let (movers, motion) = (self.motion(mover).pace, self.legs(moved).motion);
        if !has_trip {
            motion.flags.remove(MotionFlags::RUNNING);
            motion.pace = motion.speed.pace(false, tick_rate);
        }
        let own = motion.pace;
        motion.pace = own.min(movers);
        self.tread(moved);
        self.legs(moved).motion.pace = own;
        if self.is_due(moved) {
            self.set_due(moved, Due::at(self.now + 1));
        }
    }
}
