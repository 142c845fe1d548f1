//! Where one who is asked for room steps.

use super::{
    SolidFlags,
    bend::{Bend, could_be_cheap},
    conflicts::{AgentIndex, ConflictPass},
    detour::GoalRange,
    pushing::{Force, Shove},
    sidestep::CHEAP,
};
use crate::movement::steering::layers::walking_steps;
use smallvec::SmallVec;
use throng_nav::{Area, Direction, RouteStep, Spot};

// The harm of a step, in hundredths of one.
/// What it loses counts for no more than this.
const MOST_LOSS: i32 = 800;
/// For having to push another in turn.
const PUSHING_ON: i32 = 60;
/// For being in the pusher's way again at its next steps.
const STILL_IN_THE_WAY: i32 = 120;
/// Taken off for giving way to the right, as those who come the other way do.
const KEEPING_RIGHT: i32 = 100;
/// Nobody is pushed onto ground that costs so much more, unless the pusher is desperate.
pub(super) const TOO_DEAR: i32 = 500;
const DESPERATE_SECONDS: u32 = 30;

/// A step that one may be made to take.
struct WayAside {
    harm: i32,
    step: RouteStep,
    /// `None` for its own, and where that was not worth working out.
    bend: Option<Bend>,
}

impl ConflictPass<'_, '_> {
    /// Returns whether `other` has stepped, towards being out of the way of the pusher's step.
    pub(super) fn step_aside(
        &mut self,
        other: AgentIndex,
        (pusher, step): (AgentIndex, RouteStep),
        shove: Shove,
    ) -> bool {
        let (from, class) = (self.spot(other), self.motion(other).class);
        let wanted = self
            .motion(pusher)
            .class
            .footprint(step.destination(self.spot(pusher)).cell);
        let overlap = |at: Spot| {
            shared_cells(class.footprint(at.cell), wanted) * u16::from(at.map == from.map)
        };
        let own = self.motion(other).route.next_step();
        let own = own
            .filter(|own| self.may_walk(other) && overlap(own.destination(from)) <= overlap(from));
        if own.is_some_and(|own| self.clear_gently(other, own, shove)) {
            self.walk_on(other);
            return true;
        }
        let leaves = |way| overlap(RouteStep::Walk(way).destination(from)) < overlap(from);
        let range =
            self.memory.pushes.range.filter(|&range| {
                !self.has_trip(other) && self.is_in_range(other, from.cell, range)
            });
        let aside = match shove.force {
            Force::Gentle => self.willing_bend(other, own, leaves, shove),
            Force::Full => {
                let mut ways = self
                    .ways_aside(other, (pusher, step), (own, range, shove), leaves)
                    .into_iter();
                match ways.find(|way| self.clear(other, way.step, shove)) {
                    Some(way) if Some(way.step) == own => {
                        self.walk_on(other);
                        return true;
                    }
                    // A bend can always go back to where it began.
                    Some(WayAside {
                        step: RouteStep::Walk(way),
                        bend,
                        ..
                    }) => bend.or_else(|| self.ahead(other)?.bend(way, &[])),
                    _ => None,
                }
            }
        };
        let Some(bend) = aside else { return false };
        self.memory.tally.pushes += 1;
        self.reroute(other, |route| bend.apply(route));
        self.hurry(other, shove.first);
        if range.is_some() && self.trip(other).is_none() {
            // Its new cell is as good as its old one.
            self.halt(other);
        }
        true
    }

    /// A step to a free cell beside its next that costs `other` next to nothing.
    fn willing_bend(
        &mut self,
        other: AgentIndex,
        own: Option<RouteStep>,
        leaves: impl Fn(Direction) -> bool,
        shove: Shove,
    ) -> Option<Bend> {
        let (from, RouteStep::Walk(heading)) = (self.spot(other), own?) else {
            return None;
        };
        let (view, _) = self.ground.surface(from.map, self.motion(other).class)?;
        [1, 7, 2, 6].into_iter().find_map(|turn| {
            let way = heading.turned(turn);
            let is_open = view.can_step(from.cell, way)
                && self.is_free(other, RouteStep::Walk(way))
                && leaves(way)
                && !self.is_kept_from(other, RouteStep::Walk(way), shove.first)
                && could_be_cheap(view, (from.cell, &self.motion(other).route), way, CHEAP);
            let bend = is_open.then(|| self.ahead(other)?.bend(way, &[]))?;
            bend.filter(|bend| bend.excess <= CHEAP)
        })
    }

    /// The steps that `other` may be made to take, its own among them. The least harmful comes first.
    fn ways_aside(
        &mut self,
        other: AgentIndex,
        (pusher, step): (AgentIndex, RouteStep),
        (own, range, shove): (Option<RouteStep>, Option<GoalRange>, Shove),
        leaves: impl Fn(Direction) -> bool,
    ) -> SmallVec<[WayAside; 8]> {
        let (from, class) = (self.spot(other), self.motion(other).class);
        let unweighed = |harm, step| WayAside {
            harm,
            step,
            bend: None,
        };
        let mut found = SmallVec::from_iter(own.map(|own| unweighed(PUSHING_ON, own)));
        let Some((view, _)) = self.ground.surface(from.map, class) else {
            return found;
        };
        let is_desperate = self.stalled(shove.first) >= DESPERATE_SECONDS * self.ground.tick_rate;
        let heading = walking_steps(&self.motion(other).route).next();
        let most_in_the_way = i32::from(class.side().min(self.motion(pusher).class.side())).pow(2);
        let mut surroundings = None;
        for way in Direction::ALL
            .into_iter()
            .filter(|&way| view.can_step(from.cell, way) && leaves(way))
        {
            let (aside, cell) = (RouteStep::Walk(way), from.cell.toward(way, 1));
            if own == Some(aside)
                || range.is_some_and(|range| !self.is_in_range(other, cell, range))
            {
                continue;
            }
            let blockers = self.blockers(other, Spot { cell, ..from });
            // In a jam that is most of them. They are only tried so that the reason is known.
            if blockers.iter().any(|&next| self.cannot_move(next, shove))
                || self.is_squeeze(other, aside)
            {
                found.push(unweighed(i32::MAX, aside));
                continue;
            }
            let (ahead, sweep) = surroundings
                .get_or_insert_with(|| (self.ahead(other), self.sweep(pusher, step, class.side())));
            let ahead = ahead
                .as_ref()
                .filter(|ahead| is_desperate || ahead.rise(cell) < TOO_DEAR);
            let Some(bend) = ahead.and_then(|ahead| ahead.bend(way, &[])) else {
                continue;
            };
            let in_the_way = sweep
                .iter()
                .map(|&area| shared_cells(class.footprint(cell), area))
                .max();
            let is_right =
                heading.is_some_and(|heading| (1..4).any(|turn| heading.turned(turn) == way));
            // Without a little chance, the same few could push each other to and fro for ever.
            let seed = self.id(other).0 ^ u64::from(self.now) << 8 ^ way as u64;
            let harm = bend.excess.min(MOST_LOSS) - KEEPING_RIGHT * i32::from(is_right)
                + PUSHING_ON * i32::from(!blockers.is_empty())
                + STILL_IN_THE_WAY * i32::from(in_the_way.unwrap_or(0)) * i32::from(class.side())
                    / most_in_the_way
                + (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 60) as i32;
            found.push(WayAside {
                harm,
                step: aside,
                bend: Some(bend),
            });
        }
        found.sort_by_key(|way| way.harm);
        found
    }

    fn cannot_move(&self, agent: AgentIndex, shove: Shove) -> bool {
        let marks = SolidFlags::IN_HAND | SolidFlags::CANNOT_BE_PUSHED;
        agent != shove.first && (!self.is_ready(agent) || self.solid(agent).flags.intersects(marks))
    }

    /// What the pusher will cover after each of the steps that follow this one, if it is its own.
    fn sweep(&self, pusher: AgentIndex, step: RouteStep, steps: u8) -> SmallVec<[Area; 4]> {
        let motion = self.motion(pusher);
        let spots = motion
            .route
            .spots(self.spot(pusher))
            .skip(1)
            .take(steps.into());
        let spots = spots.filter(|_| motion.route.next_step() == Some(step));
        spots
            .map(|spot| motion.class.footprint(spot.cell))
            .collect()
    }
}

fn shared_cells(a: Area, b: Area) -> u16 {
    let both = a.intersection(b);
    both.map_or(0, |Area { min, max }| {
        (max.x - min.x + 1) * (max.y - min.y + 1)
    })
}
