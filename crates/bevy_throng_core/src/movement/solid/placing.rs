//! Putting solid agents on the floor: those that are spawned, teleported, loaded or built over.

use super::{SolidFlags, floor::Floor};
use crate::{
    action::{Failure, OrderError},
    movement::{
        Displaced, Stranded, motion::MotionFlags, scratch::Crossing, settle_on_open_cell,
        walkers::Walkers,
    },
    zone::Zones,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use std::collections::VecDeque;
use throng_nav::{Cell, ClassView, Direction, GridError, MoveClass, Spot};

/// How many cells are looked at for a free one.
const FURTHEST_SEARCH: usize = 1 << 21;

/// The cells that can be walked to from one, nearest first. It is kept, so that a crowd that is put
/// on one cell does not search from there again and again.
#[derive(Default)]
struct Vacancies {
    origin: Option<(Spot, MoveClass)>,
    queue: VecDeque<Cell>,
    seen: HashSet<Cell>,
}

impl Vacancies {
    fn next(
        &mut self,
        agent: Entity,
        origin: (Spot, MoveClass),
        view: ClassView,
        floor: &Floor,
    ) -> Option<Cell> {
        let (Spot { cell, .. }, class) = origin;
        if floor.size.contains(class.footprint(cell).max) && floor.has_room(agent, cell, class) {
            return Some(cell);
        }
        if self.origin.replace(origin) != Some(origin) {
            (self.queue, self.seen) = ([cell].into(), [cell].into_iter().collect());
        }
        while self.seen.len() < FURTHEST_SEARCH {
            let cell = self.queue.pop_front()?;
            let ways = [0, 2, 4, 6, 1, 3, 5, 7]
                .map(|way| Direction::ALL[way])
                .into_iter();
            let beside = ways
                .filter(|&way| view.can_step(cell, way))
                .map(|way| cell.toward(way, 1));
            let linked = view.grid().links_from(cell).iter().copied();
            let onward = beside.chain(linked.filter(|&far| view.is_open(far)));
            self.queue
                .extend(onward.filter(|&next| self.seen.insert(next)));
            if view.is_open(cell) && floor.has_room(agent, cell, class) {
                return Some(cell);
            }
        }
        None
    }
}

pub(crate) fn place(mut walkers: Walkers, zones: Res<Zones>) {
    let threads = walkers.walks.threads.iter_mut();
    let agents: Vec<_> = threads
        .flat_map(|own| std::mem::take(&mut own.solids.unplaced))
        .collect();
    let solids = walkers.query.iter_many(agents);
    let solids = solids.filter_map(
        |((entity, agent, .., is_frozen), (solid, _), _, position)| {
            let is_absent =
                is_frozen || solid?.flags.contains(SolidFlags::DEAD) || !position.is_placed();
            Some((!is_absent, agent.id()?, entity, position.spot.map))
        },
    );
    // Those who leave go first.
    let mut solids: Vec<_> = solids.collect();
    solids.sort_unstable_by_key(|&(is_present, id, ..)| (is_present, id));
    solids.dedup();
    let mut vacancies = Vacancies::default();
    for (is_present, id, agent, map) in solids {
        walkers.walks.floors.expect(zones.id_count());
        walkers.with(&zones, agent, |actor, legs, ground| {
            let (from, class) = (legs.position.spot, legs.motion.class);
            if is_present == legs.motion.is_solid() {
                return;
            }
            actor.void_route();
            if !is_present {
                return ground.lift(agent, legs);
            }
            let Some((view, floor)) = zones.view(map, class).zip(ground.floors.lay(map, &zones))
            else {
                return;
            };
            let Some(cell) = vacancies.next(agent, (from, class), view, floor) else {
                let reason = Failure::Stuck;
                let news = view
                    .is_open(from.cell)
                    .then_some((id, Err(Stranded { agent, reason })));
                return ground.scratch.displacements.extend(news);
            };
            if cell != from.cell {
                ground.relocate(actor, legs, legs.position.zone, Spot { map, cell });
                ground.scratch.solids.unplaced.pop();
                let (from, to) = (from.cell, cell);
                ground
                    .scratch
                    .displacements
                    .push((id, Ok(Displaced { agent, from, to })));
            }
            floor.hold(agent, cell, legs.motion.class, legs.motion.step_end());
            legs.motion.flags.insert(MotionFlags::SOLID);
        });
    }
}

/// Makes an agent so many cells wide, and finds it room for that.
pub(crate) fn resize(
    In((agent, side)): In<(Entity, u8)>,
    mut walkers: Walkers,
    zones: Res<Zones>,
) -> Result<(), OrderError> {
    if !(1..=MoveClass::MAX_SIDE).contains(&side) {
        return Err(OrderError::NoSuchSide(side));
    }
    change_class(agent, &mut walkers, &zones, |class| class.with_side(side))
}

/// Gives an agent another way of getting about, at the side that it has.
pub(crate) fn reclass(
    In((agent, class)): In<(Entity, MoveClass)>,
    mut walkers: Walkers,
    zones: Res<Zones>,
) -> Result<(), OrderError> {
    let grid = walkers
        .query
        .get(agent)
        .ok()
        .and_then(|row| zones.grid(row.3.zone));
    if grid.is_some_and(|grid| grid.table().class_name(class).is_none()) {
        return Err(GridError::NoSuchClass.into());
    }
    change_class(agent, &mut walkers, &zones, |old| {
        class.with_side(old.side())
    })
}

fn change_class(
    agent: Entity,
    walkers: &mut Walkers,
    zones: &Zones,
    change: impl FnOnce(MoveClass) -> MoveClass,
) -> Result<(), OrderError> {
    let done = walkers.with(zones, agent, |actor, legs, ground| {
        let Spot { map, .. } = legs.position.spot;
        let class = change(legs.motion.class);
        if class != legs.motion.class {
            ground.lift(agent, legs);
            ground.place_later(agent, legs);
            legs.motion.class = class;
            if legs.motion.flags.contains(MotionFlags::INDEXED) {
                let [from, to] = [legs.position.spot; 2];
                ground.scratch.crossings.push(Crossing { agent, from, to });
            }
            // What it can reach from its cell has changed, which those who watch positions must see.
            *legs.changed = ground.this_run;
            legs.motion.route.clear();
            actor.void_route();
            actor.wake_pose();
            if zones.view(map, class).is_some() {
                settle_on_open_cell(ground, actor, legs);
            }
        }
    });
    done.ok_or(OrderError::NoSuchAgent)
}
