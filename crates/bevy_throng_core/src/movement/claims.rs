//! Agents that keep a cell to themselves.

use super::{
    Motion,
    motion::{MotionFlags, void_route},
};
use crate::zone::Zones;
use bevy_ecs::{entity::EntityHashMap, lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_platform::collections::HashMap;
use bevy_reflect::Reflect;
use throng_nav::{Area, Cell, Goal, RouteQuery, Spot};

/// The widest range in which a free cell is looked for.
const WIDEST: u16 = 16;

/// Claims the cell where the agent stands or is going. When it goes to within a range of
/// something, it picks the nearest cell that no other such agent has claimed, so that a crowd
/// surrounds its goal and does not stand in one heap. Walkers still pass through each other;
/// [`Solid`](super::Solid) agents do not, and need no claims.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_throng::movement::claims"]
#[reflect(Component)]
#[component(on_insert = opt_in, on_remove = opt_out)]
pub struct ClaimsCell;

#[derive(Resource, Default)]
pub(crate) struct Claims {
    pub(super) holders: HashMap<Spot, Entity>,
    pub(super) spots: EntityHashMap<Spot>,
}

impl Claims {
    /// Gives up the agent's claim, and claims this spot if it is free.
    pub(super) fn stand(&mut self, agent: Entity, spot: Spot) {
        self.release(agent);
        if *self.holders.entry(spot).or_insert(agent) == agent {
            self.spots.insert(agent, spot);
        }
    }

    pub(super) fn release(&mut self, agent: Entity) {
        if let Some(spot) = self.spots.remove(&agent) {
            self.holders.remove(&spot);
        }
    }

    /// Narrows a goal to one free cell and claims it. With none free, the goal stays as it is.
    pub(super) fn choose_cell(&mut self, agent: Entity, zones: &Zones, query: &mut RouteQuery) {
        self.release(agent);
        let (from, goal) = (query.from, &query.goal);
        let map = goal.map().unwrap_or(from.map);
        let (&[centre], Some(view)) = (goal.cells(), zones.view(map, query.class)) else {
            return;
        };
        let cells = Area::around(centre, goal.range().min(WIDEST)).cells();
        let is_in_range = |&cell: &Cell| match goal.needs_sight() {
            true => view.grid().line_of_sight(cell, centre),
            false => view.is_in_range(cell, centre, goal.range().min(WIDEST)),
        };
        let free = cells.filter(|&cell| {
            let is_in_reach = match map == from.map {
                true => view.connected(from.cell, cell),
                false => view.is_open(cell),
            };
            let is_occupied = cell == centre && goal.range() > 0;
            is_in_reach && !is_occupied && !self.holders.contains_key(&Spot { map, cell })
        });
        let mut free: Vec<_> = free.collect();
        free.sort_by_key(|cell| cell.squared_distance(from.cell));
        if let Some(cell) = free.into_iter().find(is_in_range) {
            self.stand(agent, Spot { map, cell });
            let exact = Goal::cell(cell);
            query.goal = goal.map().map_or(exact.clone(), |map| exact.on_map(map));
        }
    }
}

fn opt_in(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut motion) = world.get_mut::<Motion>(entity) {
        motion.flags.set(MotionFlags::CLAIMS, true);
    }
    void_route(&mut world, entity);
}

fn opt_out(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut motion) = world.get_mut::<Motion>(entity) {
        motion.flags.set(MotionFlags::CLAIMS, false);
    }
    if let Some(mut claims) = world.get_resource_mut::<Claims>() {
        claims.release(entity);
    }
}
