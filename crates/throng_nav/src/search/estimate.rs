//! The goal areas of a search, and a lower bound on the cost of reaching one.

use super::{DIAGONAL, STRAIGHT};
use crate::{Area, Cell, Directions, MapId, Maps, RouteQuery, Spot};

#[derive(Default)]
pub(super) struct Estimate {
    pub(super) goals: Vec<Area>,
    pub(super) map: MapId,
    pub(super) takes_portals: bool,
    /// Portal entrances, sorted by map.
    entrances: Vec<Spot>,
    /// The least that is left to pay on entering any portal.
    beyond_portal: u64,
    straight: u64,
    /// What a diagonal costs more than a straight step.
    diagonal_extra: u64,
}

/// Above any real cost, and safe to add to one.
const NO_WAY: u64 = 1 << 60;

impl Estimate {
    pub(super) fn prepare(&mut self, maps: &impl Maps, query: &RouteQuery, map: MapId) {
        self.map = map;
        self.takes_portals = query.goal.map.is_some();
        self.entrances.clear();
        let (mut lowest, mut diagonal) = (u8::MAX, 2 * STRAIGHT);
        let mut consider = |grid: &crate::Grid| {
            if let Some(view) = grid.view(query.class) {
                lowest = lowest.min(view.layer.lowest_cost);
                if view.layer.directions == Directions::Eight {
                    diagonal = DIAGONAL;
                }
            }
        };
        maps.grid(map).into_iter().for_each(&mut consider);
        if self.takes_portals {
            for (map, grid) in maps.grids() {
                let before = self.entrances.len();
                let entrances = grid.portals().map(|(cell, _)| Spot { map, cell });
                self.entrances.extend(entrances);
                if self.entrances.len() > before {
                    consider(grid);
                }
            }
        }
        self.straight = STRAIGHT * u64::from(lowest);
        self.diagonal_extra = (diagonal - STRAIGHT) * u64::from(lowest);
        let exits = self.entrances.iter();
        let exits = exits.filter_map(|entrance| maps.grid(entrance.map)?.portal(entrance.cell));
        let arrivals = exits.filter(|exit| exit.map == map);
        let least = arrivals.map(|exit| self.to_goal(exit.cell)).min();
        self.beyond_portal = least.unwrap_or(NO_WAY);
    }

    #[inline]
    pub(super) fn is_goal(&self, spot: Spot) -> bool {
        spot.map == self.map && self.goals.iter().any(|goal| goal.contains(spot.cell))
    }

    #[inline]
    pub(super) fn cost_from(&self, spot: Spot) -> u64 {
        match self.goals[..] {
            [goal] if self.entrances.is_empty() => {
                self.between(spot.cell, goal.nearest_to(spot.cell))
            }
            _ => self.cost_by_any_way(spot),
        }
    }

    /// How many distances one estimate takes on this map.
    #[inline]
    pub(super) fn effort(&self, map: MapId) -> u64 {
        1 + (self.goals.len() + self.entrances_on(map).len()) as u64 / 4
    }

    fn cost_by_any_way(&self, Spot { map, cell }: Spot) -> u64 {
        let on_foot = match map == self.map {
            true => self.to_goal(cell),
            false => NO_WAY,
        };
        let entrances = self.entrances_on(map).iter();
        let by_portal = entrances.map(|way| self.between(cell, way.cell) + self.beyond_portal);
        by_portal.fold(on_foot, u64::min)
    }

    #[inline]
    fn entrances_on(&self, map: MapId) -> &[Spot] {
        let rest = &self.entrances[self.entrances.partition_point(|way| way.map < map)..];
        &rest[..rest.partition_point(|way| way.map == map)]
    }

    fn to_goal(&self, cell: Cell) -> u64 {
        let goals = self.goals.iter();
        let costs = goals.map(|goal| self.between(cell, goal.nearest_to(cell)));
        costs.fold(NO_WAY, u64::min)
    }

    #[inline]
    fn between(&self, a: Cell, b: Cell) -> u64 {
        let (dx, dy) = (u64::from(a.x.abs_diff(b.x)), u64::from(a.y.abs_diff(b.y)));
        let levels = u64::from(a.level.abs_diff(b.level));
        (dx.max(dy) + levels) * self.straight + dx.min(dy) * self.diagonal_extra
    }
}
