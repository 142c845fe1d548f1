//! Choosing a foe, closing with it, and running from one.

use crate::{
    component::Walk,
    think::{Next, UnitTurn},
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    action::{Failure, Target, Task},
    movement::GoTo,
    nav::{Area, Cell, Direction},
    spatial::Neighbor,
};
use std::time::Duration;

/// How long after its last foe a unit counts as left in peace.
const CALM_MILLIS: u32 = 2_000;
/// A few steps that take longer than this are held up.
pub(crate) const LEG_TIME: Duration = Duration::from_secs(6);
const LONGEST_DASH: u16 = 6;

impl UnitTurn<'_, '_> {
    pub(crate) fn is_striking(&self) -> bool {
        self.agent.own_intents().any(|(_, own)| !own.is_move())
    }

    /// The cells of a living agent in its own zone.
    pub(crate) fn body_of(&self, other: Entity) -> Option<Area> {
        let (at, motion) = self.world.living.get(other).ok()?;
        (at.zone() == self.agent.position.zone()).then(|| motion.class().footprint(at.cell()))
    }

    pub(crate) fn reaches(&self, from: Cell, other: Area) -> bool {
        self.weapon
            .is_some_and(|own| own.reaches(self.view.grid(), self.body_at(from), other))
    }

    /// Stands and attacks. It thinks again when that is over.
    pub(crate) fn strike(&mut self, target: impl Into<Target>) -> Next {
        let Some(weapon) = self.weapon else {
            return Next::End(Err(Failure::game("the unit has no weapon")));
        };
        self.stand();
        self.unit.state.setbacks = 0;
        let started = self.agent.act(&weapon.attack(), Some(target.into()));
        Next::Sleep(if started.is_ok() {
            u32::MAX
        } else {
            self.until_next_look()
        })
    }

    /// Deals with the foes that it sees, if there are any.
    pub(crate) fn fight(&mut self, may_chase: bool) -> Option<Next> {
        let (cell, before) = (self.cell(), self.unit.foe.take());
        let range = self.weapon?.range();
        if let Some(foe) = before
            && self.world.senses.is_foe(&self.eye, foe)
            && self.body_of(foe).is_some_and(|body| {
                self.eye.sees(self.view.grid(), body) && self.reaches(cell, body)
            })
        {
            self.unit.foe = before;
            return Some(self.strike(foe));
        }
        let is_sent = || {
            self.agent
                .intents()
                .any(|(_, own)| own.is_order() && own.is_move())
        };
        let is_near = self.world.senses.may_see_foe(&self.eye, 0);
        let has_lead = is_near || self.unit.state.last_seen.is_some();
        let may_chase =
            may_chase && has_lead && self.can_move && !is_sent() && !self.is_hemmed_in();
        let eye = if may_chase {
            self.eye
        } else {
            self.eye.within(range)
        };
        let will_do = |foe: &Neighbor| {
            (self.reaches(cell, foe.footprint()) || may_chase && self.may_go_for(foe.footprint()))
                && !self.world.unbreakable.contains(foe.entity)
        };
        if let Some(foe) = is_near
            .then(|| self.world.senses.nearest_foe(&eye, will_do))
            .flatten()
        {
            let (body, calm_at) = (
                foe.footprint(),
                self.agent.tick().saturating_add(self.ticks(CALM_MILLIS)),
            );
            (
                self.unit.foe,
                self.unit.state.last_seen,
                self.unit.state.calm_at,
            ) = (Some(foe.entity), Some(foe.cell), calm_at);
            return Some(if self.reaches(cell, body) {
                self.strike(foe.entity)
            } else {
                self.close_with(body)
            });
        }
        let has_fallen = before.is_some_and(|foe| !self.world.senses.is_foe(&self.eye, foe));
        let lead = self
            .unit
            .state
            .last_seen
            .take()
            .filter(|_| may_chase && !has_fallen);
        if let Some(lead) =
            lead.filter(|&lead| lead.distance(cell) > 1 && self.may_go_for(Area::around(lead, 0)))
        {
            self.unit.state.anchor.get_or_insert(cell);
            self.walk(
                Walk::Search,
                Task::new(GoTo::new(lead).or_closest()).timeout(2 * LEG_TIME),
            );
        }
        (self.unit.state.walk == Walk::Search).then(|| Next::Sleep(self.until_next_look()))
    }

    fn is_hemmed_in(&self) -> bool {
        let (cell, is_taken) = (self.cell(), self.is_taken());
        Direction::ALL
            .into_iter()
            .all(|way| is_taken(cell.toward(way, 1)) || !self.view.can_step(cell, way))
    }

    /// Whether something is within its leash, and a straight walk brings it in reach. So no unit sets out round
    /// a wall for what it sees across it.
    fn may_go_for(&self, other: Area) -> bool {
        let leash = 2 * u16::from(self.sight);
        if self
            .unit
            .state
            .anchor
            .is_some_and(|anchor| other.nearest_to(anchor).distance(anchor) > leash)
        {
            return false;
        }
        let mut at = self.cell();
        for _ in 0..=leash {
            if self.reaches(at, other) {
                return true;
            }
            match self.step_towards(at, other, |_| false) {
                Some(next) => at = next,
                None => break,
            }
        }
        false
    }

    /// The free step that gets nearest, if any gets nearer.
    fn step_towards(
        &self,
        from: Cell,
        other: Area,
        is_taken: impl Fn(Cell) -> bool,
    ) -> Option<Cell> {
        let goal = other.nearest_to(from);
        let ahead = Direction::from_signs(
            i32::from(goal.x) - i32::from(from.x),
            i32::from(goal.y) - i32::from(from.y),
        );
        let ways = [0, 1, 7]
            .map(|turn| ahead.turned(turn))
            .into_iter()
            .filter(|&way| self.view.can_step(from, way));
        let nearer = ways
            .map(|way| from.toward(way, 1))
            .filter(|&next| next.squared_distance(goal) < from.squared_distance(goal));
        nearer
            .filter(|&next| !is_taken(next))
            .min_by_key(|next| next.squared_distance(goal))
    }

    /// Goes by short legs over free cells, which surrounds a foe with no search and no pushing.
    fn close_with(&mut self, other: Area) -> Next {
        let from = self.cell();
        self.unit.state.anchor.get_or_insert(from);
        if self.unit.state.walk != Walk::Chase {
            let mut at = from;
            for _ in 0..(other.nearest_to(from).distance(from) / 2).clamp(1, LONGEST_DASH) {
                match self
                    .step_towards(at, other, self.is_taken())
                    .filter(|_| !self.reaches(at, other))
                {
                    Some(next) => at = next,
                    None => break,
                }
            }
            match Some(at)
                .filter(|&at| at != from)
                .or_else(|| self.step_round(other))
            {
                Some(cell) => self.walk(
                    Walk::Chase,
                    Task::new(GoTo::new(cell).or_closest()).timeout(LEG_TIME),
                ),
                None => self.stand(),
            }
        }
        Next::Sleep(self.until_next_look())
    }

    /// A step to the side, now and then, for one whose comrades are in its way.
    fn step_round(&mut self, other: Area) -> Option<Cell> {
        let (from, turn) = (
            self.cell(),
            *[2, 6].get(self.agent.rng().below(4) as usize)?,
        );
        let goal = other.nearest_to(from);
        let way = Direction::from_signs(
            i32::from(goal.x) - i32::from(from.x),
            i32::from(goal.y) - i32::from(from.y),
        )
        .turned(turn);
        Some(from.toward(way, 1))
            .filter(|&cell| self.view.can_step(from, way) && !self.is_taken()(cell))
    }

    pub(crate) fn flee(&mut self) -> Next {
        let (now, from) = (self.agent.tick(), self.cell());
        let Some(foe) = self.world.senses.nearest_foe(&self.eye, |_| true) else {
            return match self.unit.state.calm_at.checked_sub(now) {
                Some(left @ 1..) => Next::Sleep(left.min(self.until_next_look())),
                _ => Next::End(Ok(())),
            };
        };
        self.unit.state.calm_at = now.saturating_add(self.ticks(CALM_MILLIS));
        if !self.is_moving() {
            let dash = |way| {
                let is_free = |steps: &u16| {
                    self.view.can_step(from.toward(way, steps - 1), way)
                        && !self.is_taken()(from.toward(way, *steps))
                };
                from.toward(way, (1..=LONGEST_DASH).take_while(is_free).count() as u16)
            };
            // Or it might run past the foe.
            let is_away = |&way: &Direction| {
                from.toward(way, 1).squared_distance(foe.cell) > from.squared_distance(foe.cell)
            };
            let ends = Direction::ALL
                .into_iter()
                .filter(is_away)
                .map(dash)
                .filter(|&end| end != from);
            match ends.max_by_key(|end| end.squared_distance(foe.cell)) {
                Some(end) => self.walk(
                    Walk::Errand,
                    Task::new(GoTo::new(end).or_closest().running()).timeout(LEG_TIME),
                ),
                None if self.reaches(from, foe.footprint()) => return self.strike(foe.entity),
                None => {}
            }
        }
        Next::Sleep(self.until_next_look())
    }
}
