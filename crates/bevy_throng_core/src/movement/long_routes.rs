//! Which long routes pass where, so that an edit finds those that it may have hit without reading
//! the others. It only narrows a check, and so is no part of the model.

use super::{Motion, hits::SHORT};
use crate::{
    agent::Position,
    zone::damage::{Damage, District, PATCH_SHIFT},
};
use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};
use bevy_platform::collections::HashMap;
use std::collections::VecDeque;
use throng_nav::{Cell, MapId, Route, RouteStep, Spot};

/// The routes that must wait for their turn are all read at an edit.
const STEPS_FILED_PER_TICK: usize = 400_000;
const SLOTS_SWEPT_PER_TICK: usize = 64;

struct RouteSlot {
    agent: Option<Entity>,
    /// Rises with each new route, which outdates the marks of the last.
    serial: u16,
    is_waiting: bool,
}

/// A route's way through one district.
#[derive(Clone, Copy)]
struct Mark {
    slot: u32,
    serial: u16,
    /// A bit for each of the district's patches in which a step begins or ends.
    patches: u16,
}

#[derive(Resource, Default)]
pub(crate) struct LongRoutes {
    slots: Vec<RouteSlot>,
    free: Vec<u32>,
    by_agent: EntityHashMap<u32>,
    waiting: VecDeque<u32>,
    marks: HashMap<District, Vec<Mark>>,
    swept: usize,
}

impl LongRoutes {
    /// Notes that an agent has a new route that is not short.
    pub(super) fn note(&mut self, agent: Entity) {
        let number = *self.by_agent.entry(agent).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.slots.push(RouteSlot {
                    agent: None,
                    serial: 0,
                    is_waiting: false,
                });
                self.slots.len() as u32 - 1
            })
        });
        let slot = &mut self.slots[number as usize];
        (slot.agent, slot.serial) = (Some(agent), slot.serial.wrapping_add(1));
        if !std::mem::replace(&mut slot.is_waiting, true) {
            self.waiting.push_back(number);
        }
    }

    /// At least the agents whose long routes the damage has hit.
    pub(super) fn suspects(&self, damage: &Damage) -> Vec<Entity> {
        let mut districts: HashMap<District, u16> = HashMap::new();
        for corner in damage.touched.iter().map(|patch| patch.corner()) {
            *districts.entry(District::of(corner)).or_default() |= patch_bit(corner.cell);
        }
        districts.extend(
            damage
                .upheavals
                .iter()
                .map(|&map| (border_of(map), u16::MAX)),
        );
        let hit = districts.iter().flat_map(|(district, patches)| {
            let marks = self.marks.get(district).into_iter().flatten();
            marks.filter(move |mark| mark.patches & patches != 0 && mark.is_current(&self.slots))
        });
        let mut slots: Vec<_> = hit
            .map(|mark| mark.slot)
            .chain(self.waiting.iter().copied())
            .collect();
        slots.sort_unstable();
        slots.dedup();
        let agents = slots
            .into_iter()
            .map(|slot| self.slots[slot as usize].agent);
        agents.flatten().collect()
    }

    /// Returns the number of steps.
    fn file(&mut self, slot: u32, route: &Route, from: Spot) -> usize {
        let serial = self.slots[slot as usize].serial;
        let mut mark = |district, patches| {
            let marks = self.marks.entry(district).or_default();
            if marks.len() == marks.capacity() {
                marks.retain(|mark| mark.is_current(&self.slots));
                marks.reserve(marks.len() / 2);
            }
            marks.push(Mark {
                slot,
                serial,
                patches,
            });
        };
        let (mut district, mut patches, mut steps) = (District::of(from), patch_bit(from.cell), 0);
        for (mut at, step, count) in route.placed_runs(from) {
            if let RouteStep::Portal(exit) = step {
                mark(border_of(exit.map), u16::MAX);
            }
            for _ in 0..count {
                at = step.destination(at);
                if District::of(at) != district {
                    mark(district, patches);
                    (district, patches) = (District::of(at), 0);
                }
                patches |= patch_bit(at.cell);
            }
            steps += usize::from(count);
        }
        mark(district, patches);
        steps
    }
}

impl Mark {
    fn is_current(self, slots: &[RouteSlot]) -> bool {
        slots[self.slot as usize].serial == self.serial
    }
}

#[inline]
fn patch_bit(cell: Cell) -> u16 {
    1 << ((cell.y >> PATCH_SHIFT) % 4 * 4 + (cell.x >> PATCH_SHIFT) % 4)
}

/// Stands for every portal into a map. No map has this level.
fn border_of(map: MapId) -> District {
    let cell = Cell {
        x: 0,
        y: 0,
        level: u16::MAX,
    };
    District::of(Spot { map, cell })
}

/// Files new routes, and frees the slots of those that have been walked.
pub(super) fn keep_up(
    mut routes: ResMut<LongRoutes>,
    walkers: Query<(&Motion, &Position), Allow<Disabled>>,
) {
    let _span = tracing::info_span!("long_routes").entered();
    let (routes, mut steps) = (&mut *routes, 0);
    let long_route = |agent| {
        let (motion, position) = walkers.get(agent).ok()?;
        (!motion.route.is_walk_within(SHORT)).then_some((&motion.route, position.spot))
    };
    while steps < STEPS_FILED_PER_TICK
        && let Some(number) = routes.waiting.pop_front()
    {
        let slot = &mut routes.slots[number as usize];
        slot.is_waiting = false;
        if let Some((route, from)) = slot.agent.and_then(long_route) {
            steps += routes.file(number, route, from);
        }
    }
    for _ in 0..SLOTS_SWEPT_PER_TICK.min(routes.slots.len()) {
        routes.swept = (routes.swept + 1) % routes.slots.len();
        let slot = &mut routes.slots[routes.swept];
        if let Some(agent) = slot.agent.take_if(|agent| long_route(*agent).is_none()) {
            slot.serial = slot.serial.wrapping_add(1);
            routes.by_agent.remove(&agent);
            routes.free.push(routes.swept as u32);
        }
    }
}
