//! The links and the portal that lead off a cell.

use super::{STRAIGHT, frontier::Arrival, view_of};
use crate::{ClassView, Maps, MoveClass, RouteStep, Spot};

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
    let links = view.grid.links_from(from.cell).iter().map(move |&cell| {
        let length = RouteStep::link_length(from.cell, cell);
        way(view, Spot { cell, ..from }, length, Arrival::Link)
    });
    let portal = view.grid.portal(from.cell).filter(|_| takes_portals);
    let portal = portal.and_then(|exit| {
        let there = view_of(maps, exit.map, class).ok()?;
        Some(way(there, exit, 1, Arrival::Portal))
    });
    links.chain(portal).filter(|way| way.cost > 0)
}
