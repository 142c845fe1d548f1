//! The areas at which a search aims: those of the goal that can be reached, or the closest cell.

use super::reach::Reach;
use crate::{Area, Cell, ClassView, MapId, Maps, Region, RouteError, RouteQuery, range::WIDEST};
use smallvec::SmallVec;

/// Up to this range, looking at cells one by one is the quickest.
const SMALL_RANGE: u16 = 8;

/// What the areas of a search are.
pub(super) enum Reached {
    Goal,
    /// Single cells that stand in for it.
    Closest,
}

/// Fills `goals`, or says why there is none.
pub(super) fn reachable(
    maps: &impl Maps,
    query: &RouteQuery,
    map: MapId,
    goals: &mut Vec<Area>,
    work: &mut u64,
) -> Result<Reached, RouteError> {
    let grid = maps.grid(map).ok_or(RouteError::NoSuchMap)?;
    let view = grid.view(query.class).ok_or(RouteError::NoSuchClass)?;
    let mut reach = Reach::new(maps, query);
    let range = query.goal.range;
    let areas = query.goal.cells.iter().filter_map(|&cell| {
        let area = grid.size().clip(view.range_box(cell, range))?;
        Some((area, area.nearest_to(cell)))
    });
    for &cell in &query.goal.cells {
        *work += u64::from(range).pow(2) * u64::from(range <= WIDEST);
        for area in view.range_areas(cell, range, query.goal.needs_sight) {
            let accept = |region| reach.includes(map, region);
            if holds(view, (area, area.nearest_to(cell)), range, work, accept) {
                goals.push(area);
            }
        }
    }
    let mut reached = Reached::Goal;
    if goals.is_empty() && query.goal.or_closest && reach.touches(map) {
        reached = Reached::Closest;
        let mut accept = |region| reach.includes(map, region);
        let cells = query.goal.cells.iter();
        let gaps = cells.filter_map(|&cell| Some((closest(view, cell, work, &mut accept)?, cell)));
        let gaps: SmallVec<[_; 1]> = gaps.collect();
        let least = gaps.iter().map(|&(gap, _)| gap).min();
        // The search picks among those that are equally close.
        for &(gap, goal) in gaps.iter().filter(|&&(gap, _)| Some(gap) == least) {
            *work += gap.1.isqrt();
            let tied =
                cells_at(goal, gap).filter(|&cell| view.region(cell).is_some_and(&mut accept));
            goals.extend(tied.map(|cell| Area::around(cell, 0)));
        }
    }
    *work += reach.work;
    let is_open = |area| holds(view, area, range, &mut 0, |_| true);
    if !goals.is_empty() {
        Ok(reached)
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

/// Every cell with this level difference and squared distance, some twice.
fn cells_at(goal: Cell, (climb, squared): (u16, u64)) -> impl Iterator<Item = Cell> {
    let offsets = (0..=squared.isqrt()).filter_map(move |dx| {
        let dy = (squared - dx * dx).isqrt();
        (dx * dx + dy * dy == squared).then_some((dx as i32, dy as i32))
    });
    let offsets = offsets.flat_map(|(dx, dy)| [(dx, dy), (-dx, dy), (dx, -dy), (-dx, -dy)]);
    let levels = [
        goal.level.checked_sub(climb).filter(|_| climb > 0),
        goal.level.checked_add(climb),
    ];
    let cells = offsets.filter_map(move |(dx, dy)| goal.offset(dx, dy));
    cells.flat_map(move |cell| {
        levels
            .into_iter()
            .flatten()
            .map(move |level| cell.on_level(level))
    })
}

/// The level difference and squared distance of the accepted cell nearest to `goal`.
fn closest(
    view: ClassView,
    goal: Cell,
    work: &mut u64,
    accept: &mut impl FnMut(Region) -> bool,
) -> Option<(u16, u64)> {
    let (size, regions) = (view.layer.size, &view.layer.regions);
    let climb = |level: &u16| level.abs_diff(goal.level);
    let mut levels: SmallVec<[u16; 8]> = (0..size.levels()).collect();
    levels.sort_by_key(climb);
    let mut equally_far = levels.chunk_by(|a, b| climb(a) == climb(b));
    equally_far.find_map(|levels| {
        let nearest = |level: &u16| {
            let (apart, _) = regions.nearest(size.area(*level), goal, work, &mut *accept)?;
            Some((climb(level), apart))
        };
        levels.iter().filter_map(nearest).min()
    })
}
