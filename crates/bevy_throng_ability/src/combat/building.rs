//! Agents that stand for good, on cells that routes go round.

use crate::{geometry::body_of, kept::kept_as_it_is};
use bevy_ecs::{
    entity::EntityHashMap, entity_disabling::Disabled, lifecycle::HookContext, prelude::*,
    world::DeferredWorld,
};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Agent, Orders, Position,
    movement::Motion,
    nav::{Area, Cell, MoveClass, Toll},
    spatial::Dead,
    state::IntakeReader,
    zone::{CellsMoved, MapChanged, MapEdit, Zones},
};
use serde::{Deserialize, Serialize};

/// Makes an agent a building, such as a tower. It is a target as any agent is, and with a brain it shoots.
///
/// Its cells are [forbidden](Toll::FORBIDDEN) to every class but flyers, so routes go round it and whoever stood
/// there is displaced. It is itself made a flyer, and so stays. When it dies, is despawned or loses this
/// component, its cells are open again and have no toll.
#[derive(
    Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize,
)]
#[reflect(Component)]
#[component(on_add = note_change, on_remove = vacate)]
pub struct Building;

kept_as_it_is!(Building, "buildings", forgets Footprints);

/// No save holds it, since it follows from the buildings.
#[derive(Resource, Default)]
pub(super) struct Footprints {
    /// With their zones.
    taken: EntityHashMap<(Entity, Area)>,
    vacated: Vec<(Entity, Area)>,
    changed: Vec<Entity>,
    /// Those that have yet to be placed, with where they were spawned.
    spawned: Vec<(Entity, Cell)>,
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    let unplaced = world
        .get::<Position>(context.entity)
        .filter(|at| !at.is_placed());
    let spawned = unplaced.map(|at| (context.entity, at.cell()));
    if let Some(mut footprints) = world.get_resource_mut::<Footprints>() {
        footprints.changed.push(context.entity);
        footprints.spawned.extend(spawned);
    }
}

fn vacate(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    // One that has been loaded has its cells before any intake has seen it.
    let body = world
        .get::<Position>(entity)
        .zip(world.get::<Motion>(entity));
    let body = body.filter(|(at, motion)| {
        at.is_placed() && is_founded(motion) && world.get::<Dead>(entity).is_none()
    });
    let own = body.map(|(at, motion)| (at.zone(), body_of(at, motion)));
    if let Some(mut footprints) = world.get_resource_mut::<Footprints>() {
        let taken = footprints.taken.remove(&entity);
        footprints.vacated.extend(taken.or(own));
    }
}

fn is_founded(motion: &Motion) -> bool {
    motion.class().with_side(1) == MoveClass::FLYER
}

pub(super) fn note_revival(
    revived: On<Remove, Dead>,
    buildings: Query<(), (With<Building>, Allow<Disabled>)>,
    mut footprints: ResMut<Footprints>,
) {
    if buildings.contains(revived.entity) {
        footprints.changed.push(revived.entity);
    }
}

/// Their tolls have moved.
pub(super) fn follow_cells(moved: On<CellsMoved>, footprints: ResMut<Footprints>) {
    let Footprints { taken, vacated, .. } = footprints.into_inner();
    for (zone, area) in taken.values_mut().chain(vacated) {
        if *zone == moved.zone {
            *area = moved.area(*area);
        }
    }
}

pub(super) fn has_news(world: &World) -> bool {
    let footprints = world.resource::<Footprints>();
    let has_moved = |(&building, &taken): (&Entity, &(Entity, Area))| {
        let body = world
            .get::<Position>(building)
            .zip(world.get::<Motion>(building));
        body.is_some_and(|(at, motion)| (at.zone(), body_of(at, motion)) != taken)
    };
    !footprints.vacated.is_empty()
        || !footprints.changed.is_empty()
        || footprints.taken.iter().any(has_moved)
}

pub(super) fn take_room(
    mut footprints: ResMut<Footprints>,
    buildings: Query<
        (Entity, &Agent, &Position, &Motion, Has<Dead>),
        (With<Building>, Allow<Disabled>),
    >,
    mut maps: IntakeReader<MapChanged>,
    zones: Res<Zones>,
    mut orders: Orders,
) {
    let Footprints {
        taken,
        vacated,
        changed,
        spawned,
    } = &mut *footprints;
    let site = |at: &Position, motion, is_dead: bool| {
        (at.is_placed() && !is_dead).then(|| (at.zone(), body_of(at, motion)))
    };
    // A load sees each as it is, so whatever has changed its place, side or class counts at once.
    for (building, _, at, motion, is_dead) in &buildings {
        let body = site(at, motion, is_dead);
        if body != taken.get(&building).copied() || body.is_some() && !is_founded(motion) {
            changed.push(building);
        }
    }
    for renewed in maps.read().filter(|change| change.area.is_none()) {
        changed.extend(
            taken
                .iter()
                .filter(|own| own.1.0 == renewed.zone)
                .map(|own| *own.0),
        );
    }
    for (building, _, at, motion, is_dead) in buildings.iter_many(&*changed) {
        let new = site(at, motion, is_dead);
        vacated.extend(taken.remove(&building).filter(|&old| Some(old) != new));
        taken.extend(new.map(|new| (building, new)));
    }
    let is_touched = |(zone, area): (Entity, Area)| {
        vacated
            .iter()
            .any(|own| own.0 == zone && own.1.intersection(area).is_some())
    };
    // One that takes the place of another was turned away by that one's toll, which is lifted only now.
    let heirs = spawned.drain(..).filter_map(|(building, cell)| {
        let (_, _, at, motion, _) = buildings.get(building).ok()?;
        (at.cell() != cell && is_touched((at.zone(), motion.class().footprint(cell))))
            .then_some((building, cell))
    });
    let heirs = Vec::from_iter(heirs);
    heirs
        .iter()
        .for_each(|(building, _)| _ = taken.remove(building));
    if !vacated.is_empty() {
        changed.extend(
            taken
                .iter()
                .filter(|own| is_touched(*own.1))
                .map(|own| *own.0),
        );
    }
    let standing = buildings
        .iter_many(changed.drain(..))
        .filter(|own| taken.contains_key(&own.0));
    let mut standing = Vec::from_iter(
        standing.map(|(building, agent, _, motion, _)| (agent.id(), building, is_founded(motion))),
    );
    standing.sort_unstable();
    standing.dedup();

    let classes = |zone| {
        let all = zones
            .grid(zone)
            .into_iter()
            .flat_map(|grid| grid.table().classes());
        all.filter(|&class| class != MoveClass::FLYER)
    };
    let mut freed = vacated.clone();
    freed.sort_unstable_by_key(|&(zone, area)| (zones.map(zone), area.min, area.max));
    for (zone, area) in freed {
        classes(zone).for_each(|class| orders.edit(zone, MapEdit::Toll(class, area, Toll::FREE)));
    }
    for (_, building, is_founded) in standing {
        let (zone, area) = taken[&building];
        if !is_founded {
            orders.set_class(building, MoveClass::FLYER);
        }
        let is_forbidden = |class| {
            zones.grid(zone).is_some_and(|grid| {
                area.cells()
                    .all(|cell| grid.toll(class, cell) == Toll::FORBIDDEN)
            })
        };
        for class in classes(zone).filter(|&class| is_touched((zone, area)) || !is_forbidden(class))
        {
            orders.edit(zone, MapEdit::Toll(class, area, Toll::FORBIDDEN));
        }
    }
    heirs
        .into_iter()
        .for_each(|(building, cell)| orders.teleport(building, cell));
    vacated.clear();
}
