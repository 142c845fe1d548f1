//! The goal areas of a search, and a lower bound on the cost of reaching one.

use super::{DIAGONAL, STRAIGHT, plain_ground::PlainGround, reach::portals_to};
use crate::{Area, Cell, ClassView, Directions, MapId, Maps, Spot, layer::Layer};

/// Above any real cost, and safe to add to one.
pub(super) const NO_WAY: u64 = 1 << 60;
/// With more portals out of a map or into the goal's, one is taken to be always at hand.
const MOST_PORTALS: usize = 64;

/// What distance costs on open ground.
#[derive(Clone, Copy, Default)]
pub(super) struct Rates {
    straight: u64,
    /// What a diagonal costs more than a straight step.
    diagonal_extra: u64,
    /// Of one level up or down.
    pub(super) climb: u64,
}

impl Rates {
    #[inline]
    pub(super) fn new(layer: &Layer, cost: u8) -> Self {
        let diagonal = match layer.directions {
            Directions::Four => 2 * STRAIGHT,
            Directions::Eight => DIAGONAL,
        };
        Self {
            straight: STRAIGHT * u64::from(cost),
            diagonal_extra: (diagonal - STRAIGHT) * u64::from(cost),
            climb: STRAIGHT * u64::from(cost) * u64::from(layer.counts_levels),
        }
    }

    #[inline]
    pub(super) fn lowest(layer: &Layer) -> Self {
        Self::new(layer, layer.lowest_cost)
    }

    #[inline]
    pub(super) fn between(self, a: Cell, b: Cell) -> u64 {
        let (dx, dy) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
        self.across(dx.into(), dy.into()) + u64::from(a.level.abs_diff(b.level)) * self.climb
    }

    #[inline]
    pub(super) fn across(self, dx: u64, dy: u64) -> u64 {
        dx.max(dy) * self.straight + dx.min(dy) * self.diagonal_extra
    }
}

#[derive(Default)]
pub(super) struct Estimate {
    pub(super) goals: Vec<Area>,
    pub(super) map: MapId,
    pub(super) takes_portals: bool,
    /// The goal, if there is only one and no portal leads to its map.
    pub(super) only_goal: Option<Area>,
    /// Raises the estimate of the only goal.
    pub(super) plain_ground: Option<PlainGround>,
    /// Of the cheapest terrain on the goal's map.
    pub(super) rates: Rates,
    /// The least that is left to pay on entering any portal.
    beyond_portal: u64,
}

impl Estimate {
    /// Takes the goal's map, once `goals` is filled.
    pub(super) fn prepare(&mut self, maps: &impl Maps, map: MapId, layer: &Layer, portals: bool) {
        (self.map, self.rates) = (map, Rates::lowest(layer));
        self.beyond_portal = NO_WAY;
        if portals {
            let arrivals = portals_to(maps, map).take(MOST_PORTALS + 1).enumerate();
            let left = arrivals.map(|(count, (_, exit))| match count {
                MOST_PORTALS => 0,
                _ => self.to_goal(exit),
            });
            self.beyond_portal = left.fold(NO_WAY, u64::min);
        }
        self.takes_portals = self.beyond_portal < NO_WAY;
        self.only_goal = match self.goals[..] {
            [goal] if !self.takes_portals => Some(goal),
            _ => None,
        };
        self.plain_ground = None;
    }

    #[inline]
    pub(super) fn is_goal(&self, spot: Spot) -> bool {
        spot.map == self.map && self.goals.iter().any(|goal| goal.contains(spot.cell))
    }

    /// `view` is of the spot's map.
    #[inline(always)]
    pub(super) fn cost_from(&self, view: ClassView, spot: Spot) -> u64 {
        match (self.only_goal, &self.plain_ground) {
            (Some(goal), None) => self.rates.between(spot.cell, goal.nearest_to(spot.cell)),
            _ => self.cost_by_any_way(view, spot),
        }
    }

    /// How many distances one estimate takes on this map.
    #[inline]
    pub(super) fn effort(&self, view: ClassView) -> u64 {
        let portals = view.grid.passages.portals().len();
        let are_measured = self.takes_portals && portals <= MOST_PORTALS;
        1 + (self.goals.len() + portals * usize::from(are_measured)) as u64 / 4
    }

    /// The way to a portal is priced by its own map, so that a road in one zone slows no other.
    #[inline(never)]
    fn cost_by_any_way(&self, view: ClassView, Spot { map, cell }: Spot) -> u64 {
        if let (Some(goal), Some(ground)) = (self.only_goal, &self.plain_ground) {
            return ground.between(cell, goal.nearest_to(cell));
        }
        let on_foot = match map == self.map {
            true => self.to_goal(cell),
            false => NO_WAY,
        };
        if !self.takes_portals {
            return on_foot;
        }
        let (portals, rates) = (view.grid.passages.portals(), Rates::lowest(view.layer));
        if portals.len() > MOST_PORTALS {
            return on_foot.min(self.beyond_portal);
        }
        let by_portal = portals.map(|(way, _)| rates.between(cell, way) + self.beyond_portal);
        by_portal.fold(on_foot, u64::min)
    }

    fn to_goal(&self, cell: Cell) -> u64 {
        let goals = self.goals.iter();
        let costs = goals.map(|goal| self.rates.between(cell, goal.nearest_to(cell)));
        costs.fold(NO_WAY, u64::min)
    }
}
