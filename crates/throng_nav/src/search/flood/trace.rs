//! Reading the route back from the marks that a flood has left.

use super::{
    Flood,
    sheet::{START, Sheet},
};
use crate::{
    Cell, Direction, Maps, MoveClass, Route, RouteError, RouteStep, Spot,
    layer::Layer,
    search::{DIAGONAL, STRAIGHT, frontier::Arrival},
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
        let (mut layer, mut next) = (self.view(maps, class, at.sheet)?.layer, 0);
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
                (at.cell, mark, next) = (cell.toward(back, 1), before, back.bit());
            }
        }
        Ok(())
    }
}

/// The direction and mark of the cell before this one on a cheapest way. It is the direction whose
/// bit is `liked` if possible, so that a route turns seldom.
#[inline]
fn way_back(
    layer: &Layer,
    sheet: &Sheet,
    cell: Cell,
    mark: i32,
    liked: u8,
) -> Option<(Direction, i32)> {
    let (index, slot) = (layer.size.index(cell), sheet.slot(cell)?);
    let cost = i32::from(layer.costs[index]);
    let before = [STRAIGHT, DIAGONAL].map(|length| mark + length as i32 * cost);
    let mut cheapest = 0;
    for back in Direction::ALL {
        let (dx, dy) = back.offset();
        let slot = slot.wrapping_add_signed(dy as isize * sheet.row as isize + dx as isize);
        let found = sheet.buffers.marks.get(slot).copied().unwrap_or(0);
        cheapest |= back.bit() * u8::from(found == before[usize::from(back.is_diagonal())]);
    }
    let legal = Some(cheapest & layer.moves[index]).filter(|&legal| legal != 0)?;
    let chosen = if legal & liked != 0 { liked } else { legal };
    let back = Direction::from_bits(chosen.trailing_zeros() as u8);
    Some((back, before[usize::from(back.is_diagonal())]))
}
