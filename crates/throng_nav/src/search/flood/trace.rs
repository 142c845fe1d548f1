//! Reading the route back from the marks that a flood has left.

use super::{
    Flood,
    sheet::{START, Sheet},
};
use crate::{
    Cell, Direction, Directions, Maps, MoveClass, Route, RouteError, RouteStep, Spot, layer::Layer,
    search::frontier::Arrival,
};

impl Flood {
    /// Fails only if a map was edited while the search was paused.
    pub(in crate::search) fn write_route(
        &self,
        maps: &impl Maps,
        class: MoveClass,
        route: &mut Route,
        work: &mut u64,
    ) -> Result<(), RouteError> {
        let mut at = self.best.ok_or(RouteError::Unreachable)?;
        let (mut layer, mut next) = (self.view(maps, class, at.sheet)?.layer, Direction::East);
        let mut mark = self.bound;
        while mark != START {
            *work += 1;
            let (sheet, cell) = (&self.sheets[at.sheet as usize], at.cell);
            if let Some(passage) = self.passages.get(&at).filter(|way| way.mark == mark) {
                let map = sheet.map;
                match passage.arrival {
                    Arrival::Portal => route.prepend(RouteStep::Portal(Spot { map, cell }), 1),
                    _ => route.prepend(RouteStep::Link(cell), 1),
                }
                at = passage.from;
                layer = self.view(maps, class, at.sheet)?.layer;
                mark = self.sheets[at.sheet as usize].mark(at.cell);
            } else {
                let (back, before) =
                    way_back(layer, sheet, cell, mark, next).ok_or(RouteError::Unreachable)?;
                route.prepend(RouteStep::Walk(back.turned(4)), 1);
                (at.cell, mark, next) = (cell.toward(back, 1), before, back);
            }
        }
        Ok(())
    }
}

/// The direction and mark of the cell before this one on a cheapest way. It is `liked` if possible,
/// so that a route turns seldom. Only costs and marks are read, which the flood has left in the cache.
#[inline]
fn way_back(
    layer: &Layer,
    sheet: &Sheet,
    cell: Cell,
    mark: i32,
    liked: Direction,
) -> Option<(Direction, i32)> {
    let (index, slot) = (layer.size.index(cell), sheet.slot(cell)?);
    let cost = Some(i32::from(layer.costs[index])).filter(|&cost| cost > 0)?;
    let is_open = |offset| layer.costs[index.wrapping_add_signed(offset)] != 0;
    let if_cheapest = |back: Direction| {
        let (dx, dy) = (back.offset().0 as isize, back.offset().1 as isize);
        let slot = slot.wrapping_add_signed(dy * sheet.row as isize + dx);
        let before = mark + back.length() as i32 * cost;
        let is_cheapest = sheet.buffers.marks.get(slot) == Some(&before)
            && (layer.directions == Directions::Eight || !back.is_diagonal())
            && is_open(dx)
            && is_open(dy * layer.size.width() as isize);
        is_cheapest.then_some((back, before))
    };
    if_cheapest(liked).or_else(|| Direction::ALL.into_iter().find_map(if_cheapest))
}
