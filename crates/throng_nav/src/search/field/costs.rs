//! A field's costs on all of its maps, and the steps that join one cell's to another's.

use super::sheet::{Entry, FieldSheet};
use crate::{
    Cell, ClassView, Direction, MapId, Maps, MoveClass, RouteStep, Spot,
    search::{
        STRAIGHT,
        frontier::Arrival,
        reach::portals_to,
        ways::{links, ways_off},
    },
};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// Cells from which one step leads to a cell, each with the cost of that step.
type Origins = SmallVec<[(Spot, u64); 12]>;

#[derive(Clone)]
pub(super) struct Costs {
    pub(super) class: MoveClass,
    pub(super) takes_portals: bool,
    pub(super) sheets: BTreeMap<MapId, FieldSheet>,
}

impl Costs {
    #[inline]
    pub(super) fn get(&self, spot: Spot) -> Entry {
        let sheet = self.sheets.get(&spot.map);
        sheet.map_or(Entry::NONE, |sheet| sheet.get(spot.cell))
    }

    /// The map of a spot that is open.
    #[inline]
    pub(super) fn view<'a>(&self, maps: &'a impl Maps, spot: Spot) -> Option<ClassView<'a>> {
        let view = maps.grid(spot.map)?.view(self.class);
        view.filter(|view| view.is_open(spot.cell))
    }

    pub(super) fn put(&mut self, maps: &impl Maps, Spot { map, cell }: Spot, entry: Entry) {
        let Some(grid) = maps.grid(map) else { return };
        let sheet = self.sheets.entry(map).or_insert_with(|| {
            let portals = self.takes_portals.then(|| portals_to(maps, map));
            let arrivals = portals.into_iter().flatten();
            let arrivals = arrivals.map(|(entrance, exit)| (exit, entrance));
            FieldSheet::new(grid.size(), arrivals.collect())
        });
        if sheet.size.contains(cell) {
            let slot = sheet.slot(cell);
            sheet.put(slot, entry);
        }
    }

    /// Settles a cell if `is_due` accepts its offer, and makes offers to the cells that lead to it.
    /// `offered` hears of each that is better than what the cell had.
    #[inline]
    pub(super) fn settle(
        &mut self,
        maps: &impl Maps,
        spot: Spot,
        is_due: impl Fn(u32) -> bool,
        mut offered: impl FnMut(Spot, u32),
    ) -> Option<()> {
        let (view, cell) = (self.view(maps, spot)?, spot.cell);
        let (layer, sheet) = (view.layer, self.sheets.get_mut(&spot.map));
        let sheet = sheet.filter(|sheet| sheet.size == layer.size)?;
        let (slot, index) = (sheet.slot(cell), layer.size.index(cell));
        let own = u64::from(sheet.at(slot).offered().filter(|&cost| is_due(cost))?);
        sheet.settle(slot);
        let (price, moves) = (u64::from(layer.costs[index]), layer.moves[index]);
        for way in Direction::ALL {
            if moves & way.bit() != 0 {
                let offer = Entry::offer(own + u64::from(way.length()) * price);
                let beside = sheet.slot_beside(slot, cell, way);
                if offer < sheet.at(beside) {
                    sheet.put(beside, offer);
                    offered(RouteStep::Walk(way).destination(spot), offer.cost());
                }
            }
        }
        if !sheet.arrivals.is_empty() || !view.grid.passages.is_empty() {
            for (far, cost) in self.far_origins(maps, view, spot) {
                let offer = Entry::offer(own + cost);
                if offer < self.get(far) {
                    self.put(maps, far, offer);
                    offered(far, offer.cost());
                }
            }
        }
        Some(())
    }

    /// The open cells from which a link or a portal leads to a spot, open or not.
    pub(super) fn far_origins(&self, maps: &impl Maps, view: ClassView, spot: Spot) -> Origins {
        let price = u64::from(view.cost(spot.cell).0);
        let linked = links(view, spot.cell);
        let mut origins = Origins::from_iter(
            linked.map(|(cell, length)| (Spot { cell, ..spot }, length * price)),
        );
        if view.layer.has_passage(spot.cell) {
            let ledges = view.grid.passages.drops_to(spot.cell);
            origins.extend(ledges.filter(|&cell| view.is_open(cell)).map(|cell| {
                let length = STRAIGHT * u64::from(view.grid.link_length(cell, spot.cell));
                (Spot { cell, ..spot }, length * price)
            }));
        }
        let sheet = self.sheets.get(&spot.map);
        let arrivals = sheet.map(|sheet| sheet.arrivals.range((spot.cell, Spot::default())..));
        let arrivals = arrivals.into_iter().flatten();
        for &(_, entrance) in arrivals.take_while(|(exit, _)| *exit == spot.cell) {
            let there = self.view(maps, entrance);
            if there.is_some_and(|there| there.grid.portal(entrance.cell) == Some(spot)) {
                origins.push((entrance, STRAIGHT * price));
            }
        }
        origins
    }

    /// Every cell from which one step leads to a spot.
    pub(super) fn origins(&self, maps: &impl Maps, spot: Spot) -> Origins {
        let Some(view) = self.view(maps, spot) else {
            return Origins::new();
        };
        let mut origins = self.far_origins(maps, view, spot);
        let price = u64::from(view.cost(spot.cell).0);
        for way in walks(view, spot.cell) {
            let origin = RouteStep::Walk(way).destination(spot);
            origins.push((origin, u64::from(way.length()) * price));
        }
        origins
    }

    /// The cheapest way on from an open spot by a cell that is settled.
    pub(super) fn best_offer(&self, maps: &impl Maps, view: ClassView, spot: Spot) -> Entry {
        let walked = walks(view, spot.cell).filter_map(|way| {
            let next = RouteStep::Walk(way).destination(spot);
            let cost = u64::from(way.length()) * u64::from(view.cost(next.cell).0);
            Some(u64::from(self.get(next).settled()?) + cost)
        });
        let passages = self.passages(maps, view, spot).map(|(_, cost)| cost);
        let least = walked.chain(passages).min();
        least.map_or(Entry::NONE, Entry::offer)
    }

    /// The links and the portal that lead to a settled cell, each with the whole cost by that way.
    pub(super) fn passages<'a>(
        &'a self,
        maps: &'a impl Maps,
        view: ClassView<'a>,
        spot: Spot,
    ) -> impl Iterator<Item = (RouteStep, u64)> {
        let ways = view.layer.has_passage(spot.cell);
        let ways = ways.then(|| ways_off(maps, self.class, view, spot, self.takes_portals));
        ways.into_iter().flatten().filter_map(|way| {
            let step = match way.arrival {
                Arrival::Portal => RouteStep::Portal(way.end),
                _ => RouteStep::Link(way.end.cell),
            };
            Some((step, u64::from(self.get(way.end).settled()?) + way.cost))
        })
    }
}

fn walks(view: ClassView, cell: Cell) -> impl Iterator<Item = Direction> {
    (Direction::ALL.into_iter()).filter(move |&way| view.can_step(cell, way))
}
