//! Reading costs and routes from a field.

use super::GoalField;
use crate::{Direction, Maps, Route, RouteStep, Spot, search::STRAIGHT};

impl GoalField {
    /// The cost of the way to the goal, from a spot that the field covers.
    #[inline]
    pub fn cost(&self, from: Spot) -> Option<u32> {
        self.costs.get(from).settled()
    }

    /// The first step of a cheapest route from a spot that it covers, unless that is at the goal.
    pub fn next_step(&self, maps: &impl Maps, from: Spot) -> Option<RouteStep> {
        let mut first = None;
        self.follow(maps, from, 0, |step| first.replace(step).is_some());
        first
    }

    /// A cheapest route from a spot that it covers, but for its last steps, which are `spared` long at
    /// most.
    pub fn route(&self, maps: &impl Maps, from: Spot, spared: u16) -> Option<Route> {
        let lowest = maps.grid(self.map)?.view(self.class())?.layer.lowest_cost;
        let enough = u64::from(spared) * STRAIGHT * u64::from(lowest);
        let mut runs = Vec::<(RouteStep, u16)>::with_capacity(64);
        self.follow(maps, from, enough, |step| {
            match runs.last_mut() {
                Some((last, count)) if *last == step => *count += 1,
                _ => runs.push((step, 1)),
            }
            true
        })?;
        let mut route = Route::default();
        for (step, count) in runs.into_iter().rev() {
            route.prepend(step, count);
        }
        Some(route)
    }

    /// Goes downhill until so little is left, or until `goes_on` says no. It turns as little as it can.
    #[inline]
    fn follow(
        &self,
        maps: &impl Maps,
        mut at: Spot,
        enough: u64,
        mut goes_on: impl FnMut(RouteStep) -> bool,
    ) -> Option<()> {
        let mut heading = Direction::East;
        loop {
            let (view, map) = (self.costs.view(maps, at)?, at.map);
            let (layer, sheet) = (view.layer, self.costs.sheets.get(&map)?);
            while at.map == map {
                let left = u64::from(sheet.get(at.cell).settled()?);
                if left <= enough {
                    return Some(());
                }
                let index = layer.size.index_of(at.cell)?;
                let leads_on = |&way: &Direction| {
                    layer.moves[index] & way.bit() != 0 && {
                        let price = layer.costs[index.wrapping_add_signed(layer.size.stride(way))];
                        let rest = sheet.get(at.cell.toward(way, 1)).cost();
                        u64::from(rest) + u64::from(way.length()) * u64::from(price) == left
                    }
                };
                let turns = [0, 1, 7, 2, 6, 3, 5, 4].into_iter();
                let way = turns.map(|turn| heading.turned(turn)).find(leads_on);
                let step = way.map(RouteStep::Walk).or_else(|| {
                    let mut passages = self.costs.passages(maps, view, at);
                    Some(passages.find(|&(_, cost)| cost == left)?.0)
                })?;
                if !goes_on(step) {
                    return Some(());
                }
                (heading, at) = (way.unwrap_or(heading), step.destination(at));
            }
        }
    }
}
