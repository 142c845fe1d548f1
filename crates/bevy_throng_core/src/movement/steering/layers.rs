//! The costs that lie over the maps and are no edits of them: traffic, danger and gates.

use super::{
    flow::{FULL, Flow},
    sheet::Sheet,
};
use crate::{
    agent::{Faction, Position},
    movement::gateways::GateCells,
};
use bevy_ecs::entity::EntityHashMap;
use std::collections::BTreeMap;
use throng_nav::{Cell, Direction, MAX_SIDE, MapId, MoveClass, Route, RouteStep, STEER_STEP, Spot};

/// A shorter way loads its cells no more than one of so many steps.
const FEWEST_STEPS: i32 = 16;
/// So many sixteenths of a step's load also fall on the cell to its right. Those who come the other way
/// then pass on the left, so that all lanes keep to one side and need not cross.
const ON_THE_RIGHT: i32 = 6;

/// Traffic costs no more for a cell where there is danger, so that a danger of 100 outweighs any.
const MOST_NEAR_DANGER: u32 = 8 * STEER_STEP;

#[derive(Default)]
pub(crate) struct CostLayers {
    /// The sum of all bookings.
    pub(super) flows: BTreeMap<MapId, Sheet<Flow>>,
    /// By zone. None of them is empty.
    pub(super) dangers: EntityHashMap<ZoneDanger>,
    pub(crate) gates: GateCells,
}

#[derive(Default)]
pub(super) struct ZoneDanger {
    /// For everybody, and for single factions.
    pub(super) sheets: BTreeMap<Option<Faction>, Sheet<u8>>,
    /// The tick in which it last rose anywhere.
    pub(super) raised: u32,
}

/// The steps for which an agent counts as traffic.
#[derive(Clone, Default)]
pub(crate) struct Booking {
    pub(super) from: Spot,
    pub(super) route: Route,
    pub(super) side: u8,
}

impl CostLayers {
    /// Adds a booking to the traffic, or with a `sign` of -1 takes it off again.
    pub(crate) fn book(&mut self, Booking { from, route, side }: &Booking, sign: i64) {
        if route.is_empty() {
            return;
        }
        let runs = || route.placed_runs(*from);
        let steps: i32 = runs().map(|(.., count)| i32::from(count)).sum();
        // The walker is on each of its cells for an equal share of the time.
        let load = FULL * i32::from(*side) / steps.max(FEWEST_STEPS);
        let sheet = self.flows.entry(from.map).or_default();
        for (Spot { cell, .. }, step, count) in runs() {
            if let RouteStep::Walk(direction) = step {
                let [own, beside] =
                    [load, load * ON_THE_RIGHT / 16].map(|load| Flow::of_step(direction, load));
                for taken in 0..u16::from(count) {
                    let at = cell.toward(direction, taken + 1);
                    sheet.update(at, |flow| flow.plus(own, sign));
                    let right = at.toward(direction.turned(2), 1);
                    if right.x.max(right.y) < MAX_SIDE {
                        sheet.update(right, |flow| flow.plus(beside, sign));
                    }
                }
            }
        }
    }

    #[inline]
    pub(crate) fn has_danger(&self, position: &Position) -> bool {
        !self.dangers.is_empty() && self.dangers.contains_key(&position.zone)
    }

    /// Whether more are bound for a cell than it can carry.
    pub(crate) fn is_queued_for(&self, spot: Spot) -> bool {
        self.flows
            .get(&spot.map)
            .is_some_and(|flow| flow.at(spot.cell).is_queued_for())
    }

    /// Whether a step leads into more danger, for anybody.
    pub(crate) fn is_step_into_danger(&self, position: &Position, step: RouteStep) -> bool {
        let (from, to) = (position.cell(), step.destination(position.spot).cell);
        // What lies beyond a portal is looked at on arrival.
        let zone = self
            .dangers
            .get(&position.zone)
            .filter(|_| !matches!(step, RouteStep::Portal(_)));
        zone.is_some_and(|zone| zone.sheets.values().any(|own| own.at(to) > own.at(from)))
    }

    /// What one agent heeds where it is.
    #[inline]
    pub(crate) fn surcharges(
        &self,
        position: &Position,
        (class, faction): (MoveClass, Faction),
        heeds_traffic: bool,
    ) -> Surcharges<'_> {
        let zone = self
            .has_danger(position)
            .then(|| &self.dangers[&position.zone]);
        Surcharges {
            flow: heeds_traffic
                .then(|| self.flows.get(&position.spot.map))
                .flatten()
                .filter(|flow| !flow.is_empty()),
            dangers: [None, Some(faction)].map(|whose| zone?.sheets.get(&whose)),
            class,
        }
    }
}

/// What steps cost one agent beyond the map's own, in the units of [`STEER_STEP`].
#[derive(Clone, Copy)]
pub(crate) struct Surcharges<'a> {
    flow: Option<&'a Sheet<Flow>>,
    dangers: [Option<&'a Sheet<u8>>; 2],
    class: MoveClass,
}

impl Surcharges<'_> {
    #[inline(always)]
    pub(crate) fn are_none(&self) -> bool {
        self.flow.is_none() && !self.has_danger()
    }

    #[inline(always)]
    pub(super) fn has_danger(&self) -> bool {
        self.dangers[0].is_some() || self.dangers[1].is_some()
    }

    #[inline(always)]
    pub(crate) fn traffic(&self, direction: Direction, to: Cell) -> u32 {
        match self.flow {
            Some(flow) if self.has_danger() => {
                flow.at(to).surcharge(direction).min(MOST_NEAR_DANGER)
            }
            Some(flow) => flow.at(to).surcharge(direction),
            None => 0,
        }
    }

    #[inline(always)]
    pub(crate) fn danger(&self, cell: Cell) -> u32 {
        if self.has_danger() {
            self.worst_danger(cell)
        } else {
            0
        }
    }

    #[inline(never)]
    fn worst_danger(&self, cell: Cell) -> u32 {
        let sheets = self.dangers.iter().flatten();
        let at = |cell| sheets.clone().map(|sheet| u32::from(sheet.at(cell))).sum();
        let worst = match self.class.side() {
            1 => at(cell),
            _ => self
                .class
                .footprint(cell)
                .cells()
                .map(at)
                .max()
                .unwrap_or(0),
        };
        worst * STEER_STEP / 10
    }
}

/// The steps of a route up to its first link or portal.
#[inline]
pub(crate) fn walking_steps(route: &Route) -> impl Iterator<Item = Direction> {
    let (mut runs, mut run) = (route.placed_runs(Spot::default()), (Direction::East, 0));
    std::iter::from_fn(move || {
        if run.1 == 0 {
            let (_, RouteStep::Walk(direction), count) = runs.next()? else {
                return None;
            };
            run = (direction, count);
        }
        run.1 -= 1;
        Some(run.0)
    })
}

/// The route of these steps.
pub(crate) fn route_of(steps: &[Direction]) -> Route {
    let mut route = Route::default();
    let last_first = steps.iter().rev();
    last_first.for_each(|&way| route.prepend(RouteStep::Walk(way), 1));
    route
}
