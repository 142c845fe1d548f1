//! The steps from a level to those that it touches.

use crate::{FileError, MapFile};
use std::collections::BTreeMap;
use throng_nav::{Cell, MapId, Spot};

/// Along all borders, open or not. Levels may lie on top of each other, and each touch thousands.
const MAX_BORDER_CELLS: usize = 1 << 22;

/// A level's place in its world.
pub(crate) struct Plot {
    /// The world's index and the depth. `None` where levels are a list, and have no places.
    pub sheet: Option<(usize, i32)>,
    /// X and Y, in pixels.
    pub corner: [i64; 2],
    pub size: [i64; 2],
}

pub(crate) fn crossings(maps: &[MapFile], plots: &[Plot]) -> Result<Vec<(Spot, Spot)>, FileError> {
    let (mut borders, mut looked_at) = (Vec::new(), 0);
    for (a, first) in plots
        .iter()
        .enumerate()
        .filter(|(_, plot)| plot.sheet.is_some())
    {
        for (b, second) in plots
            .iter()
            .enumerate()
            .filter(|(_, plot)| plot.sheet == first.sheet)
        {
            let touches =
                |&axis: &usize| first.corner[axis] + first.size[axis] == second.corner[axis];
            for axis in [0, 1].into_iter().filter(touches) {
                let along = 1 - axis;
                let end = |plot: &Plot| plot.corner[along] + plot.size[along];
                if first.corner[along] >= end(second) || second.corner[along] >= end(first) {
                    continue;
                }
                if maps[a].cell_pixels != maps[b].cell_pixels {
                    return Err(FileError::new(format!(
                        "`{}` and `{}` touch and have tiles of different sizes, so they cannot be joined: move them apart, or set level(NAME) for those to read",
                        maps[a].name, maps[b].name
                    )));
                }
                for (from, to, leads_on) in [(a, b, true), (b, a, false)] {
                    let steps = border(maps, plots, [from, to], axis, leads_on);
                    looked_at += steps.len();
                    if looked_at > MAX_BORDER_CELLS {
                        let cause =
                            format!("the levels touch along more than {MAX_BORDER_CELLS} cells");
                        return Err(FileError::new(cause));
                    }
                    let open: Vec<_> = steps.filter(|&step| is_open(maps, step)).collect();
                    borders.extend((!open.is_empty()).then_some(open));
                }
            }
        }
    }
    // A corner may touch two levels and has one portal, which goes to the narrower way through.
    borders.sort_by_key(Vec::len);
    let mut portals = BTreeMap::new();
    for (entrance, exit) in borders.into_iter().flatten() {
        portals.entry(entrance).or_insert(exit);
    }
    Ok(portals.into_iter().collect())
}

/// Each step along `axis` out of one level and into the other: to the right or down if `leads_on`.
fn border(
    maps: &[MapFile],
    plots: &[Plot],
    [from, to]: [usize; 2],
    axis: usize,
    leads_on: bool,
) -> impl ExactSizeIterator<Item = (Spot, Spot)> {
    let along = 1 - axis;
    let side = i64::from(<[u32; 2]>::from(maps[from].cell_pixels)[along].max(1));
    let cells = |map: usize| {
        [
            maps[map].grid.size().width(),
            maps[map].grid.size().height(),
        ]
    };
    // How far a cell's counterpart is ahead of it.
    let ahead = (plots[from].corner[along] - plots[to].corner[along] + side / 2).div_euclid(side);
    let within = |at: i64| at.clamp(0, cells(from)[along].into()) as u16;
    let spot = move |map: usize, is_far_edge: bool, place: u16| {
        let mut at = [place; 2];
        at[axis] = if is_far_edge { cells(map)[axis] - 1 } else { 0 };
        let (map, cell) = (MapId(map as u16), Cell::new(at[0], at[1]));
        Spot { map, cell }
    };
    (within(-ahead)..within(i64::from(cells(to)[along]) - ahead)).map(move |place| {
        let other = (i64::from(place) + ahead) as u16;
        (spot(from, leads_on, place), spot(to, !leads_on, other))
    })
}

/// Whether any class can stand on both sides.
fn is_open(maps: &[MapFile], (entrance, exit): (Spot, Spot)) -> bool {
    let grid = |spot: Spot| &maps[usize::from(spot.map.0)].grid;
    let mut classes = grid(entrance).table().classes();
    classes.any(|class| {
        [entrance, exit]
            .iter()
            .all(|&spot| grid(spot).is_open(class, spot.cell))
    })
}
