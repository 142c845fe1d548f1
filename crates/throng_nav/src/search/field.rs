//! The cost from every cell to one goal, from which a crowd reads its routes.

use super::{STRAIGHT, goals};
use crate::{Cell, ClassView, Direction, Maps, Route, RouteError, RouteQuery, RouteStep};
use std::collections::VecDeque;

/// A link that is dearer than so many of the cheapest steps ends the field.
const MOST_BUCKETS: usize = 1 << 16;

/// Cheapest routes to one goal from many cells of one region, for the work of one search that
/// covers them all. It takes links and no portals.
pub struct Field<'a> {
    view: ClassView<'a>,
    /// The complement of each cell's cost, so that fresh memory, which is zero, means no way.
    costs: Vec<u32>,
    /// Costs under this are final.
    horizon: u64,
    cells: u64,
}

impl<'a> Field<'a> {
    /// Spreads from the goal of `query` until it covers `starts`, or `most_cells` cells.
    pub fn new(
        maps: &'a impl Maps,
        query: &RouteQuery,
        starts: &[Cell],
        most_cells: u64,
    ) -> Result<Self, RouteError> {
        let (view, mut areas) = (
            super::view_of(maps, query.from.map, query.class)?,
            Vec::new(),
        );
        goals::reachable(maps, query, query.from.map, &mut areas, &mut 0)?;
        let (layer, size) = (view.layer, view.layer.size);
        let mut field = Self {
            view,
            costs: vec![0; size.cell_count()],
            horizon: 0,
            cells: 0,
        };
        let sources = areas.iter().flat_map(|area| area.cells());
        let sources: Vec<_> = sources.filter(|&cell| view.is_open(cell)).collect();
        sources
            .iter()
            .for_each(|&cell| field.costs[size.index(cell)] = !0);
        // No step is cheaper than a bucket is wide, so the order within one does not matter.
        let width = STRAIGHT as u32 * u32::from(layer.lowest_cost);
        let mut buckets = VecDeque::from([sources]);
        let mut starts = starts
            .iter()
            .filter_map(|&cell| size.index_of(cell))
            .peekable();
        while starts.peek().is_some()
            && field.cells < most_cells
            && let Some(mut bucket) = buckets.pop_front()
        {
            let floor = field.horizon;
            field.horizon += u64::from(width);
            let mut is_too_dear = false;
            for cell in bucket.drain(..) {
                let index = size.index(cell);
                let (own, price) = (
                    u64::from(!field.costs[index]),
                    u64::from(layer.costs[index]),
                );
                if own < floor {
                    continue;
                }
                field.cells += 1;
                let mut offer = |cell: Cell, index: usize, length: u64| {
                    let (cost, old) = (own + length * price, u64::from(!field.costs[index]));
                    if cost >= old {
                        return;
                    }
                    let ahead = |cost| ((cost - field.horizon) as u32 / width) as usize;
                    let bucket = ahead(cost);
                    is_too_dear |= bucket >= MOST_BUCKETS;
                    field.costs[index] = !(cost as u32);
                    if !is_too_dear && (old == u64::from(u32::MAX) || ahead(old) != bucket) {
                        buckets.resize_with(buckets.len().max(bucket + 1), Vec::new);
                        buckets[bucket].push(cell);
                    }
                };
                for way in Direction::ALL
                    .into_iter()
                    .filter(|way| layer.moves[index] & way.bit() != 0)
                {
                    let next = index.wrapping_add_signed(size.stride(way));
                    offer(cell.toward(way, 1), next, way.length().into());
                }
                for (far, length) in links(view, cell) {
                    offer(far, size.index(far), length);
                }
            }
            if is_too_dear {
                break;
            }
            while starts
                .next_if(|&start| u64::from(!field.costs[start]) < field.horizon)
                .is_some()
            {}
        }
        Ok(field)
    }

    /// How many cells it covers.
    pub fn cells(&self) -> u64 {
        self.cells
    }

    /// The route from a cell that it covers, but for its last steps, which are `spared` long at most.
    pub fn route(&self, mut at: Cell, spared: u16) -> Option<Route> {
        let (layer, size) = (self.view.layer, self.view.layer.size);
        let cost_at = |index: usize| u64::from(!self.costs[index]);
        let mut index = size
            .index_of(at)
            .filter(|&index| cost_at(index) < self.horizon)?;
        let enough = u64::from(spared) * STRAIGHT * u64::from(layer.lowest_cost);
        let (mut runs, mut heading) = (Vec::<(RouteStep, u16)>::new(), Direction::East);
        while cost_at(index) > enough {
            let leads_on = |next: usize, length: u64| {
                cost_at(next) + length * u64::from(layer.costs[next]) == cost_at(index)
            };
            let mut ways = [0, 1, 7, 2, 6, 3, 5, 4]
                .into_iter()
                .map(|turn| heading.turned(turn));
            let way = ways.find(|&way| {
                layer.moves[index] & way.bit() != 0
                    && leads_on(
                        index.wrapping_add_signed(size.stride(way)),
                        way.length().into(),
                    )
            });
            let step = way.map(RouteStep::Walk).or_else(|| {
                let mut ends = links(self.view, at);
                let end = ends.find(|&(far, length)| leads_on(size.index(far), length));
                end.map(|(far, _)| RouteStep::Link(far))
            })?;
            (heading, at) = (way.unwrap_or(heading), step.destination(at.into()).cell);
            index = size.index(at);
            match runs.last_mut() {
                Some((last, count)) if *last == step => *count += 1,
                _ => runs.push((step, 1)),
            }
        }
        let mut route = Route::default();
        runs.into_iter()
            .rev()
            .for_each(|(step, count)| route.prepend(step, count));
        Some(route)
    }
}

/// The open end and the length of each link from a cell.
#[inline]
pub(crate) fn links(view: ClassView<'_>, cell: Cell) -> impl Iterator<Item = (Cell, u64)> {
    let has_any = !view.grid.passages.is_empty() && view.layer.has_passage(cell);
    let ends = if has_any {
        view.grid.links_from(cell)
    } else {
        &[]
    };
    let open = ends.iter().filter(move |&&far| view.is_open(far));
    open.map(move |&far| (far, u64::from(RouteStep::link_length(cell, far)) * STRAIGHT))
}
