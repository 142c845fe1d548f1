//! The links and the portal that lead off a cell.

use super::{STRAIGHT, frontier::Arrival, view_of};
use crate::{Cell, ClassView, Maps, MoveClass, Spot};

pub(super) struct Way<'a> {
    /// Of the map on which it ends.
    pub(super) view: ClassView<'a>,
    pub(super) end: Spot,
    pub(super) cost: u64,
    pub(super) arrival: Arrival,
}

/// Those that end on an open cell.
pub(super) fn ways_off<'a>(
    maps: &'a impl Maps,
    class: MoveClass,
    view: ClassView<'a>,
    from: Spot,
    takes_portals: bool,
) -> impl Iterator<Item = Way<'a>> {
    let way = |view: ClassView<'a>, end: Spot, length: u32, arrival| Way {
        view,
        end,
        cost: u64::from(length) * STRAIGHT * u64::from(view.cost(end.cell).0),
        arrival,
    };
    let ends = view.grid.links_from(from.cell).iter().copied();
    let links = ends
        .chain(view.grid.passages.drops_from(from.cell))
        .map(move |cell| {
            let length = view.grid.link_length(from.cell, cell);
            way(view, Spot { cell, ..from }, length, Arrival::Link)
        });
    let portal = view.grid.portal(from.cell).filter(|_| takes_portals);
    let portal = portal.and_then(|exit| {
        let there = view_of(maps, exit.map, class).ok()?;
        Some(way(there, exit, 1, Arrival::Portal))
    });
    links.chain(portal).filter(|way| way.cost > 0)
}

/// The open end and the length of each link that leads both ways from a cell.
#[inline]
pub(crate) fn links(view: ClassView<'_>, cell: Cell) -> impl Iterator<Item = (Cell, u64)> {
    let has_any = !view.grid.passages.is_empty() && view.layer.has_passage(cell);
    let ends = if has_any {
        view.grid.links_from(cell)
    } else {
        &[]
    };
    let open = ends.iter().filter(move |&&far| view.is_open(far));
    open.map(move |&far| (far, u64::from(view.grid.link_length(cell, far)) * STRAIGHT))
}
