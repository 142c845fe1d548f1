//! Shapes of cells round a site.

use bevy_platform::collections::HashSet;
use bevy_throng_core::nav::{Area, Cell, ClassView};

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

/// The cells at an area's edge, by which a job is found.
pub(super) fn rim(area @ Area { min, max }: Area) -> impl Iterator<Item = Cell> {
    let is_at_edge =
        move |cell: &Cell| [min.x, max.x].contains(&cell.x) || [min.y, max.y].contains(&cell.y);
    area.cells().filter(is_at_edge)
}

/// The open cells from which a site can be worked.
pub(super) fn stands(view: ClassView, site: Area) -> impl Iterator<Item = Cell> {
    let near = view.class().cells_touching(site.widened(1)).cells();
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

/// About so many of the cells that a walk by free ones leads to, the nearest first.
pub(super) fn flood(
    view: ClassView,
    from: Cell,
    most: usize,
    is_free: impl Fn(Cell) -> bool,
) -> Vec<Cell> {
    let (mut cells, mut seen, mut next) = (vec![from], HashSet::from([from]), 0);
    while let Some(&cell) = cells.get(next).filter(|_| cells.len() < most) {
        cells.extend(neighbours(view, cell).filter(|&near| is_free(near) && seen.insert(near)));
        next += 1;
    }
    cells
}
