//! The steps that move nobody else, in two parallel passes: all ask for their next cell or for one
//! beside it, and then one who is alone in asking takes it.

use super::{
    SolidFlags,
    floor::{Floor, Occupancy, TRAIL_TICKS, flanks},
    rank::Rank,
    sidestep::Swerve,
};
use crate::{
    action::passes::Select,
    agent::Agent,
    movement::{
        motion::MotionFlags,
        scratch::Conflict,
        walkers::{Ground, LegColumns, Legs, Walkers},
    },
    tick::{
        SUBTICKS,
        due::{Due, Wanted},
        prefetch::{prefetch, staggered},
    },
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Cell, Direction, RouteStep, Spot};

/// How long a slow agent keeps others from treading on its heels.
const TRAIL_SECONDS: u32 = 2;

impl<'a> Ground<'a> {
    /// Takes a step to cells that are free, and moves the agent on the floor.
    #[inline]
    pub(super) fn tread(&mut self, step: RouteStep, legs: &mut Legs, who: (&Entity, &Agent)) {
        let (from, class, tick) = (legs.position.spot, legs.motion.class, self.tick());
        self.take(step, legs, who);
        let (to, stride) = (legs.position.spot, &mut legs.motion.stride);
        let (Some(left), Some(entered)) = (self.floors.get(from.map), self.floors.get(to.map))
        else {
            return;
        };
        if let Some(ticks) = entered.at(to.cell).trail_left(tick) {
            // It must not catch up with one who is still leaving the cell.
            stride.stretch_to(u64::from(tick.saturating_add(ticks) - 1) * SUBTICKS);
        }
        let heading = match step {
            RouteStep::Walk(direction) => direction,
            _ => Direction::East,
        };
        let out = stride
            .end
            .div_ceil(SUBTICKS)
            .min((tick + TRAIL_SECONDS * self.tick_rate).into());
        // Where several go round in a ring, the last has its cell already.
        if left.at(from.cell).is_of(*who.0) {
            left.cover(from.cell, class, Occupancy::trail(out as u32, heading));
        }
        entered.hold(*who.0, to.cell, legs.motion.class, legs.motion.step_end());
        legs.motion.flags.remove(MotionFlags::PASSING);
        if let Some(solid) = &mut legs.solid {
            solid.count_step();
            if legs.motion.route.is_empty() {
                solid.stand();
            }
        }
    }

    /// Shows on the floor that one who stood is about to step, so that those behind it do not step round.
    #[inline]
    pub(crate) fn announce_step(&self, agent: Entity, legs: &Legs) {
        if self.may_step(legs.motion)
            && let Some(floor) = self.floors.get(legs.position.spot.map)
        {
            floor.cover(
                legs.position.cell(),
                legs.motion.class,
                Occupancy::of(agent, self.tick() as u8),
            );
        }
    }

    /// When an agent that has just stepped is next due, which is this tick if it can step again.
    #[inline]
    pub(super) fn due_after_step(&self, legs: &Legs) -> Due {
        let tick = self.next_due(legs.motion);
        Due::at(tick.unwrap_or(self.tick() + u32::from(legs.motion.route.is_empty())))
    }

    /// The floor and the next step of a small solid agent that is about to walk.
    #[inline]
    fn plain_step(&self, legs: &LegColumns, row: usize) -> Option<(&'a Floor, Direction)> {
        let motion = &legs.motions[row];
        match motion.route.next_step()? {
            RouteStep::Walk(direction) if motion.class.side() == 1 && self.may_step(motion) => {
                Some((self.floors.get(legs.positions[row].spot.map)?, direction))
            }
            _ => None,
        }
    }

    #[inline]
    pub(super) fn prefetch_surroundings(&self, legs: &LegColumns, row: usize) {
        let Spot { map, cell } = legs.positions[row].spot;
        if let Some(floor) = self.floors.get(map) {
            for y in [cell.y.wrapping_sub(1), cell.y, cell.y.wrapping_add(1)] {
                floor.word(Cell { y, ..cell }).map(prefetch);
            }
        }
    }

    /// Keeps the narrow from taking, out of turn, the cells that a wide agent is about to need.
    fn contest(&mut self, legs: &LegColumns, row: usize) {
        let (motion, from) = (&legs.motions[row], legs.positions[row].spot);
        if motion.class.side() > 1
            && self.may_step(motion)
            && let Some(Spot { map, cell }) =
                motion.route.next_step().map(|step| step.destination(from))
            && let Some(floor) = self.floors.get(map)
        {
            let cells = motion.class.footprint(cell).cells();
            for cell in cells.filter(|&cell| !floor.at(cell).is_held()) {
                if floor.ask_for(cell) | floor.ask_for(cell) {
                    self.scratch.solids.contested.push(Spot { map, cell });
                }
            }
        }
    }

    fn ask_for(&mut self, legs: &mut LegColumns, row: usize, agent: Entity, due: &mut Due) {
        let (Spot { map, cell: from }, now) = (legs.positions[row].spot, self.tick());
        let Some((floor, mut direction)) = self.plain_step(legs, row) else {
            return self.contest(legs, row);
        };
        // One whose step ends in this tick may be gone by the agent's turn.
        let next = floor.at(from.toward(direction, 1));
        if next.is_held() && next.beat() != now as u8 % 8 {
            direction = self
                .sidestep(agent, &mut legs.row(row), floor, Swerve::SLIGHT)
                .unwrap_or(direction);
        }
        let (cell, class) = (from.toward(direction, 1), legs.motions[row].class);
        // By its beat, whoever holds that cell can move on in the next tick. That is tried only once,
        // since the beat of one who stands means nothing.
        if floor.at(cell).is_held()
            && floor.at(cell).beat() == now.wrapping_add(1) as u8 % 8
            && let Some(solid) = legs.row(row).solid.filter(|solid| solid.waiting_since == 0)
        {
            solid.wait(now);
            return *due = Due::at(now + 1);
        }
        // Two who would cross at once go along different diagonals. One kind asks only while its beat
        // shows that it is due, and the other keeps off those who show that.
        let is_on_beat = |cell| floor.at(cell).beat() == now as u8 % 8;
        let could_cross = direction.is_diagonal()
            && flanks(from, direction, class).into_iter().any(|flank| {
                floor.at(flank).is_held()
                    && match direction {
                        Direction::NorthEast | Direction::SouthWest => is_on_beat(flank),
                        _ => !is_on_beat(from),
                    }
            });
        if floor.at(cell).is_held()
            || could_cross
            || floor.is_squeeze(from, direction, class, now)
            || self
                .gate_against(&legs.row(row), RouteStep::Walk(direction))
                .is_some()
        {
            return;
        }
        if floor.ask_for(cell) {
            self.scratch.solids.contested.push(Spot { map, cell });
        }
        if let Some(solid) = legs.row(row).solid {
            solid.flags.insert(SolidFlags::HAS_ASKED);
        }
    }
}

pub(super) fn take_free_steps(mut walkers: Walkers, zones: Res<Zones>) {
    if walkers.walks.floors.is_empty() {
        return;
    }
    let _span = tracing::info_span!("free_steps").entered();
    let now = walkers.passes.clock.tick();
    if now.is_multiple_of(TRAIL_TICKS / 2) {
        walkers
            .walks
            .floors
            .iter()
            .for_each(|(_, floor)| floor.sweep(now));
    }
    let select = Select::Move(Wanted::at(now));
    walkers.visit(&zones, select, |chunk, legs, rows, ground| {
        for [first, second, third, last] in staggered(rows) {
            first.inspect(|&row| legs.prefetch(row));
            second
                .and_then(|row| legs.motions[row].route.next_byte())
                .map(prefetch);
            third.inspect(|&row| ground.prefetch_surroundings(legs, row));
            last.inspect(|&row| {
                ground.ask_for(
                    legs,
                    row,
                    chunk.columns.entities[row],
                    &mut chunk.columns.move_due[row].0,
                )
            });
        }
    });
    walkers.visit(&zones, select, |chunk, columns, rows, ground| {
        for [first, second, last] in staggered(rows) {
            first.inspect(|&row| columns.prefetch(row));
            if let Some(row) = second {
                columns.motions[row].route.next_byte().map(prefetch);
                ground.prefetch_surroundings(columns, row);
            }
            let Some(row) = last else { continue };
            let from = columns.positions[row].cell();
            let step = ground.plain_step(columns, row);
            let step =
                step.map(|(floor, direction)| (floor.at(from.toward(direction, 1)), direction));
            let who = (&chunk.columns.entities[row], &chunk.columns.agents[row]);
            let (mut legs, due) = (columns.row(row), &mut chunk.columns.move_due[row].0);
            let Some(solid) = &mut legs.solid else {
                continue;
            };
            let rank = Rank::of(solid, legs.motion.class);
            let has_asked = solid.flags.contains(SolidFlags::HAS_ASKED);
            solid.flags.remove(SolidFlags::HAS_ASKED);
            if let Some((_, direction)) = step.filter(|(next, _)| has_asked && !next.is_contested())
            {
                solid.stop_waiting();
                legs.motion.route.pop_step();
                ground.tread(RouteStep::Walk(direction), &mut legs, who);
                *due = ground.due_after_step(&legs);
            }
            if ground.may_step(legs.motion) {
                ground.scratch.solids.conflicts.push(Conflict {
                    rank: (rank, who.1.id),
                    agent: *who.0,
                });
            }
        }
    });
    let walks = &mut *walkers.walks;
    for Spot { map, cell } in walks
        .threads
        .iter_mut()
        .flat_map(|own| own.solids.contested.drain(..))
    {
        walks
            .floors
            .get(map)
            .inspect(|floor| floor.forget_asking(cell));
    }
}
