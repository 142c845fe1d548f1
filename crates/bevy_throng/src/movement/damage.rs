//! What becomes of agents and their routes when the map changes under them.

use super::walk::{Ground, Legs, Walkers};
use crate::{
    action::{Failure, actor::Actor, passes::Select},
    agent::{AgentId, Position},
    route::RouteService,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Area, Cell, MapId, Route, Spot};

/// How far an agent is moved to find an open cell.
const FURTHEST_NUDGE: u16 = 8;
/// More damaged areas than this are tested as one per level.
const MOST_AREAS: usize = 16;

/// An agent was built over, or spawned on a closed cell, and now stands on the nearest open one
/// within 8 cells. Its actions go on.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Displaced {
    /// Who.
    pub agent: Entity,
    /// The closed cell.
    pub from: Cell,
    /// The open cell.
    pub to: Cell,
}

/// An agent cannot move until the game teleports it, opens its cell or despawns it.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stranded {
    /// Who.
    pub agent: Entity,
    /// [`Failure::Stuck`] or [`Failure::NoSuchClass`], after which its moves fail; or
    /// [`Failure::ZoneGone`], after which it starts no action at all.
    pub reason: Failure,
}

/// A [`Displaced`] or [`Stranded`] that is yet to be sent.
pub(super) type Unhoused = (AgentId, Result<Displaced, Stranded>);

/// Moves an agent off a closed cell, or reports that it cannot be.
pub(crate) fn settle_on_open_cell(ground: &mut Ground, actor: &mut Actor, legs: &mut Legs) {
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
        let level = view.grid().size().area(spot.cell.level);
        let mut near = (1..=FURTHEST_NUDGE).filter_map(|distance| {
            let open = level
                .ring(spot.cell, distance)
                .filter(|&cell| view.is_open(cell));
            open.min_by_key(|cell| cell.x.abs_diff(spot.cell.x) + cell.y.abs_diff(spot.cell.y))
        });
        near.next().ok_or(Failure::Stuck)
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
            actor.void_route();
            Err(Stranded { agent, reason })
        }
    };
    ground.scratch.unhoused.push((actor.agent.id, news));
}

pub(super) fn check_agents(
    mut walkers: Walkers,
    mut zones: ResMut<Zones>,
    service: Res<RouteService>,
    mut displaced: MessageWriter<Displaced>,
    mut stranded: MessageWriter<Stranded>,
) {
    if zones.has_damage() {
        let _span = tracing::info_span!("map_damage").entered();
        let damage = Damage {
            areas: merged(std::mem::take(&mut zones.damage)),
            maps: std::mem::take(&mut zones.upheavals),
        };
        walkers.visit(&zones, Select::Chunks, |chunk, legs, _, ground| {
            for row in 0..legs.motions.len() {
                let (actor, legs) = (&mut chunk.actor(row), &mut legs.row(row));
                if damage.covers(legs.position.spot) {
                    settle_on_open_cell(ground, actor, legs);
                }
                let route = &legs.motion.route;
                if !route.is_empty() && damage.spoils(route, legs, ground.zones) {
                    actor.void_route();
                }
            }
        });
        for (agent, route) in service.agent_routes() {
            walkers.with(&zones, agent, |actor, legs, ground| {
                if damage.spoils(route, legs, ground.zones) {
                    actor.void_route();
                }
            });
        }
    }
    let mut news = Vec::new();
    for scratch in walkers.walks.threads.iter_mut() {
        news.append(&mut scratch.unhoused);
    }
    news.sort_by_key(|&(id, _)| id);
    for (_, message) in news {
        match message {
            Ok(message) => drop(displaced.write(message)),
            Err(message) => drop(stranded.write(message)),
        }
    }
}

struct Damage {
    areas: Vec<(MapId, Area)>,
    /// Wholly new or gone.
    maps: Vec<MapId>,
}

impl Damage {
    fn covers(&self, Spot { map, cell }: Spot) -> bool {
        self.touches(map, Area::around(cell, 0))
    }

    fn touches(&self, map: MapId, area: Area) -> bool {
        let mut areas = self.areas.iter();
        self.maps.contains(&map)
            || areas.any(|&(id, damaged)| id == map && damaged.intersection(area).is_some())
    }

    fn spoils(&self, route: &Route, legs: &Legs, zones: &Zones) -> bool {
        let from = legs.position.spot;
        let is_dearer = |spot| self.covers(spot) && !self.maps.contains(&spot.map);
        // The cells beside a diagonal step are within its bounds too.
        route
            .bounds(from)
            .any(|(map, area)| self.touches(map, area))
            && (!route.is_walkable(zones.atlas(), legs.motion.class, from)
                || route.spots(from).any(is_dearer))
    }
}

fn merged(mut areas: Vec<(MapId, Area)>) -> Vec<(MapId, Area)> {
    if areas.len() > MOST_AREAS {
        areas.sort_by_key(|&(map, area)| (map, area.min.level));
        areas.dedup_by(|(map, area), (kept_map, kept)| {
            let is_same_level = map == kept_map && area.min.level == kept.min.level;
            if is_same_level {
                (kept.min.x, kept.min.y) = (kept.min.x.min(area.min.x), kept.min.y.min(area.min.y));
                (kept.max.x, kept.max.y) = (kept.max.x.max(area.max.x), kept.max.y.max(area.max.y));
            }
            is_same_level
        });
    }
    areas
}
