//! The areas at which a search aims: those of the goal that can be reached, or the closest cell.

use super::reach::Reach;
use crate::{Area, Cell, ClassView, MapId, Maps, Region, RouteError, RouteQuery};
use smallvec::SmallVec;

/// Up to this range, looking at cells one by one is the quickest.
const SMALL_RANGE: u16 = 8;

/// Fills `goals`, or says why there is none.
pub(super) fn reachable(
    maps: &impl Maps,
    query: &RouteQuery,
    map: MapId,
    goals: &mut Vec<Area>,
    work: &mut u64,
) -> Result<(), RouteError> {
    let grid = maps.grid(map).ok_or(RouteError::NoSuchMap)?;
    let view = grid.view(query.class).ok_or(RouteError::NoSuchClass)?;
    let mut reach = Reach::new(maps, query);
    let range = query.goal.range;
    let areas = query.goal.cells.iter().filter_map(|&cell| {
        let area = grid.size().clip(Area::around(cell, range))?;
        Some((area, area.nearest_to(cell)))
    });
    for (area, centre) in areas.clone() {
        if holds(view, (area, centre), range, work, |region| {
            reach.includes(map, region)
        }) {
            goals.push(area);
        }
    }
    if goals.is_empty() && query.goal.or_closest && reach.touches(map) {
        let mut accept = |region| reach.includes(map, region);
        let cells = query.goal.cells.iter();
        let nearest = cells.filter_map(|&cell| closest(view, cell, work, &mut accept));
        goals.extend(nearest.min().map(|(.., cell)| Area::around(cell, 0)));
    }
    *work += reach.work;
    let is_open = |area| holds(view, area, range, &mut 0, |_| true);
    if !goals.is_empty() {
        Ok(())
    } else if query.goal.cells.is_empty() || areas.clone().any(is_open) {
        Err(RouteError::Unreachable)
    } else if areas.count() > 0 {
        Err(RouteError::GoalClosed)
    } else {
        Err(RouteError::GoalOffMap)
    }
}

/// Whether an area has a cell of an accepted region.
#[inline]
fn holds(
    view: ClassView,
    (area, centre): (Area, Cell),
    range: u16,
    work: &mut u64,
    mut accept: impl FnMut(Region) -> bool,
) -> bool {
    let mut is_accepted = |cell| {
        *work += 1;
        view.region(cell).is_some_and(&mut accept)
    };
    is_accepted(centre)
        || match range <= SMALL_RANGE {
            true => area.cells().any(is_accepted),
            false => (view.layer.regions.nearest(area, centre, work, accept)).is_some(),
        }
}

/// The level difference and squared distance of the accepted cell nearest to `goal`, and the cell.
fn closest(
    view: ClassView,
    goal: Cell,
    work: &mut u64,
    accept: &mut impl FnMut(Region) -> bool,
) -> Option<(u16, u64, Cell)> {
    let (size, regions) = (view.layer.size, &view.layer.regions);
    let climb = |level: &u16| level.abs_diff(goal.level);
    let mut levels: SmallVec<[u16; 8]> = (0..size.levels()).collect();
    levels.sort_by_key(climb);
    let mut equally_far = levels.chunk_by(|a, b| climb(a) == climb(b));
    equally_far.find_map(|levels| {
        let nearest = |level: &u16| {
            let (apart, cell) = regions.nearest(size.area(*level), goal, work, &mut *accept)?;
            Some((climb(level), apart, cell))
        };
        levels.iter().filter_map(nearest).min()
    })
}
