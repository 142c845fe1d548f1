//! What a unit does for each order.

use crate::{
    UnitOrder,
    component::Walk,
    fighting::LEG_TIME,
    think::{Next, UnitTurn},
};
use bevy_ecs::prelude::*;
use bevy_throng_ability::combat::{Advance, StormGoal};
use bevy_throng_core::{
    action::{Failure, Target, Task},
    elapsed,
    movement::GoTo,
    nav::{Cell, Direction},
};

/// How often an errand is tried, and the pause between.
const TRIES: u8 = 3;
const RETRY_MILLIS: u32 = 1_000;
/// One who is kept so near to its place by others has arrived.
const NEAR_ENOUGH: u16 = 3;
const GUARD_RANGE: u16 = 2;
/// A member of a horde that is held up waits this much longer each time, up to so many times.
const BACK_OFF_MILLIS: u32 = 300;
const BACK_OFFS: u8 = 5;
/// After so many in a row, which take about 15 s, a jam is no longer taken to be a passing one.
const SETTLED_AFTER: u8 = 15;

impl UnitTurn<'_, '_> {
    pub(crate) fn carry_out(&mut self, order: Option<UnitOrder>) -> Next {
        if self.is_striking() {
            return Next::Sleep(u32::MAX);
        }
        match order {
            None => self.fight(true).unwrap_or_else(|| self.go_back()),
            Some(UnitOrder::Hold) => self
                .fight(false)
                .unwrap_or_else(|| Next::Sleep(self.until_next_look())),
            Some(UnitOrder::Stop) => Next::End(Ok(())),
            Some(UnitOrder::Attack(target)) => self.hunt(target),
            Some(_) if !self.can_move => Next::End(Err(Failure::Stuck)),
            Some(UnitOrder::Move(place)) => self.march(place),
            Some(UnitOrder::AttackMove(place) | UnitOrder::Patrol(place)) => {
                self.fight_on_the_way().unwrap_or_else(|| self.march(place))
            }
            Some(UnitOrder::Guard(ward)) => self.guard(ward),
            Some(UnitOrder::Flee) => self.flee(),
            Some(UnitOrder::Storm(goal)) => self.storm(goal),
        }
    }

    fn fight_on_the_way(&mut self) -> Option<Next> {
        let fight = self.fight(true);
        let is_calm = fight.is_none() && self.unit.state.calm_at <= self.agent.tick();
        self.unit.state.anchor.take_if(|_| is_calm);
        fight
    }

    /// Starts an errand, unless it is on one. After a failure it pauses, and after some it gives up.
    fn keep_to(&mut self, way: impl Into<Task>) -> Next {
        if let Some(Err(failure)) = self.errand.take() {
            self.unit.state.setbacks = self.unit.state.setbacks.saturating_add(1);
            return match self.unit.state.setbacks < TRIES {
                true => Next::Sleep(self.ticks(RETRY_MILLIS)),
                false => Next::End(Err(failure)),
            };
        }
        if self.unit.state.walk != Walk::Errand {
            self.walk(Walk::Errand, way);
        }
        Next::Sleep(self.until_next_look())
    }

    /// For one without an order, after a fight.
    fn go_back(&mut self) -> Next {
        let (cell, has_tried) = (self.cell(), self.errand.is_some());
        self.unit
            .state
            .anchor
            .take_if(|anchor| has_tried || *anchor == cell);
        if let Some(anchor) = self.unit.state.anchor
            && self.unit.state.walk != Walk::Errand
        {
            self.walk(Walk::Errand, GoTo::new(anchor).or_closest());
        }
        Next::Sleep(self.until_next_look())
    }

    fn march(&mut self, place: Cell) -> Next {
        if let Some(next) = self.follow_trail(place) {
            return next;
        }
        let (cell, is_cut_off) = (self.cell(), self.unit.duties[0].is_cut_off);
        if self.errand == Some(Ok(())) || cell == place && !self.is_moving() {
            let is_there =
                !is_cut_off && cell.level == place.level && cell.distance(place) <= NEAR_ENOUGH;
            return Next::End(is_there.then_some(()).ok_or(Failure::Unreachable));
        }
        self.keep_to(GoTo::new(place).or_closest())
    }

    /// `None` once only the leg to its place is left.
    fn follow_trail(&mut self, place: Cell) -> Option<Next> {
        let (trail, now) = (self.unit.duties[0].trail.as_deref()?, self.agent.tick());
        let state = &mut self.unit.state;
        if state.set_out == 0 {
            state.set_out = now;
        }
        // One that is kept from a halt goes on to the next.
        if usize::from(state.halts) < trail.halts.len() && self.errand.take().is_some() {
            state.halts = state.halts.saturating_add(1);
        }
        let passed = usize::from(state.halts);
        let leaves = passed
            .checked_sub(1)
            .and_then(|last| trail.halts.get(last))
            .map_or(0, |halt| halt.1);
        if let Some(early @ 1..) = leaves.checked_sub(elapsed(state.set_out, now)) {
            return Some(Next::Sleep(early.min(self.until_next_look())));
        }
        let &(halt, due) = trail.halts.get(passed)?;
        if state.walk != Walk::Errand {
            let cell = trail.beside(self.view, halt, place);
            let time = self.world.clock.period() * due.saturating_sub(leaves) + 2 * LEG_TIME;
            self.walk(
                Walk::Errand,
                Task::new(GoTo::new(cell).or_closest()).timeout(time),
            );
        }
        Some(Next::Sleep(self.until_next_look()))
    }

    fn hunt(&mut self, target: Entity) -> Next {
        if target == self.agent.entity() {
            return Next::End(Err(Failure::NoTarget));
        } else if !self.world.living.contains(target) {
            return Next::End(Ok(()));
        }
        let Some(weapon) = self.weapon else {
            return self.strike(target);
        };
        self.unit.foe = Some(target);
        let (cell, body) = (self.cell(), self.body_of(target));
        if body.is_some_and(|body| self.reaches(cell, body)) {
            return self.strike(target);
        } else if !self.can_move {
            return Next::End(Err(Failure::OutOfRange));
        }
        // It has come as near as it can, or it would be in reach.
        self.errand = self
            .errand
            .map(|outcome| outcome.and(Err(Failure::OutOfRange)));
        let aim = body.filter(|body| body.min != body.max && !self.view.is_open(body.min));
        let aim = aim.map_or(Target::Agent(target), |body| body.nearest_to(cell).into());
        // The range of a move is a square, and this one lies within the weapon's round.
        let range = (u16::from(weapon.range()) * 7 / 10).max(1);
        match self.keep_to(GoTo::new(aim).within(range).in_sight()) {
            Next::Sleep(_) if self.is_moving() => Next::Sleep(self.ticks(200)),
            next => next,
        }
    }

    fn guard(&mut self, ward: Entity) -> Next {
        if !self.world.living.contains(ward) {
            return Next::End(Err(Failure::TargetGone));
        }
        let (cell, body) = (self.cell(), self.body_of(ward));
        self.unit.state.anchor = body.map(|body| body.min);
        if let Some(next) = self.fight(body.is_some()) {
            return next;
        }
        let is_near = body.is_some_and(|body| {
            body.min.level == cell.level && body.nearest_to(cell).distance(cell) <= GUARD_RANGE + 1
        });
        if is_near || self.errand == Some(Ok(())) {
            self.unit.state.setbacks = 0;
            return Next::Sleep(self.until_next_look().min(self.ticks(500)));
        }
        self.keep_to(GoTo::new(ward).within(GUARD_RANGE))
    }

    /// Whether a crowd fills the way from here to a cell, so that this is as near as it can get.
    fn is_packed_up_to(&self, goal: Cell) -> bool {
        let (mut at, mut gaps, is_taken) = (self.cell(), 0, self.is_taken());
        at.level == goal.level
            && (0..at.distance(goal)).all(|steps| {
                let way = Direction::from_signs(
                    i32::from(goal.x) - i32::from(at.x),
                    i32::from(goal.y) - i32::from(at.y),
                );
                at = at.toward(way, 1);
                gaps += u16::from(!is_taken(at));
                gaps <= 1 + steps / 4 && self.view.is_open(at)
            })
            && !self.world.senses.may_see_foe(&self.eye, 0)
    }

    fn storm(&mut self, cell: Cell) -> Next {
        let (zone, class) = (self.agent.position.zone(), self.agent.motion.class());
        let goal = StormGoal {
            zone,
            cell,
            class,
            faction: self.faction,
        };
        if !self.agent.scratch.contains(&goal) {
            self.agent.scratch.push(goal);
        }
        // A horde does not turn aside for those whom it has lost from sight.
        self.unit.state.last_seen = None;
        if let Some(next) = self.fight_on_the_way() {
            return next;
        } else if self.is_moving() {
            return Next::Sleep(self.until_next_look());
        } else if self.unit.state.halts > 0 {
            return match self.errand {
                Some(_) => Next::End(Ok(())),
                None => self.keep_to(GoTo::new(cell).or_closest()),
            };
        }
        let Some(field) = self.fields.get(goal) else {
            return match self.fields.has_room_for(goal) {
                _ if self.errand == Some(Ok(())) && self.cell().distance(cell) <= NEAR_ENOUGH => {
                    Next::End(Ok(()))
                }
                true => Next::Sleep(self.until_next_look()),
                false => self.keep_to(GoTo::new(cell).or_closest()),
            };
        };
        let (ground, mut rng) = (
            (self.view, self.world.walls.get(zone).ok()),
            self.agent.rng().clone(),
        );
        let is_held_up = matches!(self.errand, Some(Err(_)));
        let advance = if is_held_up {
            Advance::Wait
        } else {
            field.advance(ground, self.cell(), self.is_taken(), &mut rng)
        };
        *self.agent.rng() = rng;
        match advance {
            Advance::Walk(cell) => {
                self.unit.state.setbacks = 0;
                self.walk(
                    Walk::Errand,
                    Task::new(GoTo::new(cell).or_closest()).timeout(LEG_TIME),
                );
                Next::Sleep(self.until_next_look())
            }
            Advance::Break(wall) => self.strike(wall),
            Advance::NoWay => Next::End(Err(Failure::Unreachable)),
            _ if field.cost(self.cell()) == Some(0) => Next::End(Ok(())),
            // A field leads only downhill, which leaves long tails. An ordinary move goes round the crowd.
            _ if self.unit.state.setbacks >= SETTLED_AFTER && self.is_packed_up_to(cell) => {
                (self.unit.state.halts, self.errand) = (1, None);
                self.keep_to(GoTo::new(cell).or_closest())
            }
            _ => {
                self.unit.state.setbacks = self.unit.state.setbacks.min(SETTLED_AFTER - 1) + 1;
                let longest = self
                    .ticks(BACK_OFF_MILLIS * u32::from(self.unit.state.setbacks.min(BACK_OFFS)));
                Next::Sleep(self.agent.rng().between(longest.div_ceil(2), longest))
            }
        }
    }
}
