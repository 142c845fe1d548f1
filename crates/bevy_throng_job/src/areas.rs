//! Shapes of cells round a site.

use bevy_throng_core::nav::{Area, Cell, ClassView, MoveClass};

pub(super) fn everywhere() -> Area {
    Area::around(Cell::default(), u16::MAX)
}

pub(super) fn point(cell: Cell) -> Area {
    Area::around(cell, 0)
}

/// The box round some cells, on level 0.
pub(super) fn bounds(cells: impl IntoIterator<Item = Cell>) -> Option<Area> {
    let points = cells.into_iter().map(|cell| point(cell.on_level(0)));
    points.reduce(Area::union)
}

pub(super) fn widened(Area { min, max }: Area, by: u16) -> Area {
    Area::around(min, by).union(Area::around(max, by))
}

/// The cells at an area's edge, by which a job is found.
pub(super) fn rim(area @ Area { min, max }: Area) -> impl Iterator<Item = Cell> {
    let is_at_edge =
        move |cell: &Cell| [min.x, max.x].contains(&cell.x) || [min.y, max.y].contains(&cell.y);
    area.cells().filter(is_at_edge)
}

/// The cells on which one of a class would cover some of an area.
pub(super) fn touching(class: MoveClass, area: Area) -> Area {
    let min = Area::around(area.min, u16::from(class.side()) - 1).min;
    Area { min, ..area }
}

/// The open cells from which a site can be worked.
pub(super) fn stands(view: ClassView, site: Area) -> impl Iterator<Item = Cell> {
    let near = touching(view.class(), widened(site, 1)).cells();
    near.filter(move |&cell| view.is_open(cell) && is_beside(view, cell, site))
}

pub(super) fn is_beside(view: ClassView, cell: Cell, site: Area) -> bool {
    rim(site).any(|edge| view.is_in_range(cell, edge, 1))
}

/// Where a walk can go next. Whatever a diagonal step joins, two of these do.
pub(super) fn neighbours(view: ClassView, cell: Cell) -> impl Iterator<Item = Cell> {
    let beside = [(1, 0), (0, 1), (-1, 0), (0, -1)].into_iter();
    let beside = beside.filter_map(move |(right, down)| cell.offset(right, down));
    let all = beside.chain(view.grid().links_from(cell).iter().copied());
    all.filter(move |&next| view.is_open(next))
}
