//! Which goals can be reached at all, from regions alone, so that no search runs in vain.

use crate::{Area, Cell, ClassView, MapId, Maps, Region, RouteError, RouteQuery};
use smallvec::SmallVec;

type Regions = SmallVec<[(MapId, Region); 8]>;

/// Fills `goals` with the goal areas that the start can reach, or with the closest cell.
pub(super) fn reachable_goals(
    maps: &impl Maps,
    query: &RouteQuery,
    map: MapId,
    goals: &mut Vec<Area>,
    work: &mut u64,
) -> Result<(), RouteError> {
    let grid = maps.grid(map).ok_or(RouteError::NoSuchMap)?;
    let view = grid.view(query.class).ok_or(RouteError::NoSuchClass)?;
    let regions = regions_in_reach(maps, query);
    let mut is_in_reach = |cell| {
        *work += 1;
        view.region(cell)
            .is_some_and(|region| regions.contains(&(map, region)))
    };
    let areas = query.goal.cells.iter().filter_map(|&cell| {
        let area = grid.size().clip(Area::around(cell, query.goal.range))?;
        Some((area, area.nearest_to(cell)))
    });
    for (area, centre) in areas.clone() {
        if is_in_reach(centre) || area.cells().any(&mut is_in_reach) {
            goals.push(area);
        }
    }
    if goals.is_empty() && query.goal.or_closest && regions.iter().any(|&(id, _)| id == map) {
        let cells = query.goal.cells.iter();
        let nearest = cells.filter_map(|&cell| closest(view, cell, &mut is_in_reach));
        goals.extend(nearest.min().map(|(_, cell)| Area::around(cell, 0)));
    }
    let mut cells = areas.clone().flat_map(|(area, _)| area.cells());
    if !goals.is_empty() {
        Ok(())
    } else if query.goal.cells.is_empty() || cells.any(|cell| view.is_open(cell)) {
        Err(RouteError::Unreachable)
    } else if areas.count() > 0 {
        Err(RouteError::GoalClosed)
    } else {
        Err(RouteError::GoalOffMap)
    }
}

fn regions_in_reach(maps: &impl Maps, query: &RouteQuery) -> Regions {
    let region_of = |map, cell| Some((map, maps.grid(map)?.view(query.class)?.region(cell)?));
    let mut found: Regions = region_of(query.from.map, query.from.cell)
        .into_iter()
        .collect();
    let mut visited = 0;
    while query.goal.map.is_some() && visited < found.len() {
        let here = found[visited];
        visited += 1;
        for (entrance, exit) in maps.grid(here.0).iter().flat_map(|grid| grid.portals()) {
            if region_of(here.0, entrance) == Some(here)
                && let Some(there) = region_of(exit.map, exit.cell)
                && !found.contains(&there)
            {
                found.push(there);
            }
        }
    }
    found
}

/// The accepted cell nearest to `goal`, with its level difference and squared distance.
fn closest(
    view: ClassView,
    goal: Cell,
    accept: &mut impl FnMut(Cell) -> bool,
) -> Option<((u16, u64), Cell)> {
    let size = view.grid.size();
    let mut best: Option<((u16, u64), Cell)> = None;
    let mut levels: Vec<u16> = (0..size.levels()).collect();
    levels.sort_by_key(|level| level.abs_diff(goal.level));
    for level in levels {
        let (area, climb) = (size.area(level), level.abs_diff(goal.level));
        let centre = area.nearest_to(goal);
        let outside = centre.squared_distance(goal);
        for radius in 0..size.width().max(size.height()) {
            if best.is_some_and(|(apart, _)| apart < (climb, outside + u64::from(radius).pow(2))) {
                break;
            }
            for cell in area.ring(centre, radius).filter(|&cell| accept(cell)) {
                let apart = (climb, cell.squared_distance(goal));
                best = Some(best.map_or((apart, cell), |best| best.min((apart, cell))));
            }
        }
    }
    best
}
