//! Finding an open cell for an agent that is on a closed one.

use super::{
    Displaced, Stranded,
    scratch::Walks,
    walkers::{Ground, Legs},
};
use crate::{
    action::{Failure, actor::Actor},
    agent::Position,
};
use bevy_ecs::prelude::*;
use throng_nav::{Cell, ClassView, Direction, Spot};

/// How far an agent is moved to find an open cell.
pub(super) const FURTHEST_NUDGE: u16 = 8;

/// Moves an agent off a closed cell, or reports that it cannot be.
pub(crate) fn settle_on_open_cell(ground: &mut Ground, actor: &mut Actor, legs: &mut Legs) {
    let (Spot { map, cell }, class) = (legs.position.spot, legs.motion.class);
    // One that is only too wide for its cell keeps to that side of the walls.
    let narrow = (class.side() > 1)
        .then(|| ground.zones.view(map, class.with_side(1)))
        .flatten();
    let was_open = narrow
        .filter(|view| view.is_open(cell))
        .map(|view| move |cell| view.is_open(cell));
    settle_by(ground, actor, legs, was_open);
}

/// The same by way of the cells that `was_open` accepts, or with `None` through anything.
pub(super) fn settle_by(
    ground: &mut Ground,
    actor: &mut Actor,
    legs: &mut Legs,
    was_open: Option<impl Fn(Cell) -> bool>,
) {
    let (agent, Position { zone, spot }) = (*actor.entity, *legs.position);
    let open_cell = if ground.zones.zone(spot.map) != Some(zone) {
        actor.end_where(Failure::ZoneGone, |_| true);
        let map = Position::NO_MAP;
        ground.relocate(actor, legs, zone, Spot { map, ..spot });
        Err(Failure::ZoneGone)
    } else if let Some(view) = ground.zones.view(spot.map, legs.motion.class) {
        if view.is_open(spot.cell) {
            return;
        }
        let found = match was_open {
            Some(was_open) => nearest_on_foot(view, spot.cell, legs.motion.stride.from, was_open),
            None => nearest(view, spot.cell),
        };
        // The floor may have gone from under it.
        let below = || view.cell_near(view.grid().heights()?.center(spot.cell), FURTHEST_NUDGE);
        found.or_else(below).ok_or(Failure::Stuck)
    } else {
        Err(Failure::NoSuchClass)
    };
    let news = match open_cell {
        Ok(cell) => {
            ground.relocate(actor, legs, zone, Spot { cell, ..spot });
            let (from, to) = (spot.cell, cell);
            Ok(Displaced { agent, from, to })
        }
        Err(reason) => {
            legs.motion.route.clear();
            actor.void_route();
            Err(Stranded { agent, reason })
        }
    };
    ground.scratch.displacements.push((actor.agent.id, news));
}

fn nearest(view: ClassView, from: Cell) -> Option<Cell> {
    let level = view.grid().size().area(from.level);
    (1..=FURTHEST_NUDGE).find_map(|distance| {
        let open = level
            .ring(from, distance)
            .filter(|&cell| view.is_open(cell));
        open.min_by_key(|cell| cell.x.abs_diff(from.x) + cell.y.abs_diff(from.y))
    })
}

/// Of equally near cells, the one towards where the agent came from.
fn nearest_on_foot(
    view: ClassView,
    from: Cell,
    came_from: Cell,
    was_open: impl Fn(Cell) -> bool,
) -> Option<Cell> {
    let (mut seen, mut ring) = ([0_u32; 2 * FURTHEST_NUDGE as usize + 1], vec![from]);
    let mut is_new = |cell: Cell| {
        let along = |own: u16, start: u16| own.wrapping_sub(start).wrapping_add(FURTHEST_NUDGE);
        let (row, bit) = (
            &mut seen[usize::from(along(cell.y, from.y))],
            1 << along(cell.x, from.x),
        );
        std::mem::replace(row, *row | bit) & bit == 0
    };
    while !ring.is_empty() {
        let ways = [
            Direction::North,
            Direction::West,
            Direction::East,
            Direction::South,
        ];
        let next = ring
            .iter()
            .flat_map(|cell| ways.map(|way| cell.toward(way, 1)));
        let next = next.filter(|&cell| {
            cell.distance(from) <= FURTHEST_NUDGE && was_open(cell) && is_new(cell)
        });
        ring = next.collect();
        let open = ring.iter().filter(|&&cell| view.is_open(cell));
        if let Some(&cell) = open.min_by_key(|cell| cell.squared_distance(came_from)) {
            return Some(cell);
        }
    }
    None
}

/// Sends what the passes have gathered, in order of agent.
pub(super) fn announce(
    mut walks: ResMut<Walks>,
    mut displaced: MessageWriter<Displaced>,
    mut stranded: MessageWriter<Stranded>,
) {
    let mut news = Vec::new();
    for scratch in walks.threads.iter_mut() {
        news.append(&mut scratch.displacements);
    }
    news.sort_by_key(|&(id, _)| id);
    for (_, message) in news {
        match message {
            Ok(message) => drop(displaced.write(message)),
            Err(message) => drop(stranded.write(message)),
        }
    }
}
