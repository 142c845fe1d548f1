//! A route on a mesh, as the points that a body passes.

use bevy_throng::nav::{Cell, ClassView, Route, Waypoint, formats::FileError};
use std::str::FromStr;

/// How many columns and rows from a point an open cell is looked for.
const REACH: u16 = 2;

/// In the coordinates of a mesh.
#[derive(Clone, Copy)]
pub struct Point([f64; 3]);

impl FromStr for Point {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |part: &str| part.trim().parse().ok().filter(|at: &f64| at.is_finite());
        let numbers: Option<Vec<_>> = text.split(',').map(number).collect();
        let point = numbers.and_then(|numbers| numbers.try_into().ok());
        point
            .map(Self)
            .ok_or("it must be three numbers, as in 1.5,0,-2")
    }
}

impl Point {
    /// The open cell under it or beside it.
    pub fn cell(self, view: ClassView) -> Result<Cell, FileError> {
        let heights = view.grid().heights();
        let heights =
            heights.ok_or_else(|| FileError::new("this map is no mesh: give --from and --to"))?;
        let (found, [x, y, z]) = (
            view.cell_near(heights.space().to_zone(self.0), REACH),
            self.0,
        );
        found.ok_or_else(|| FileError::new(format!("no open cell is near the point {x},{y},{z}")))
    }
}

/// Where a body is after each step, if the grid has heights. Each end is a cell, and may be a point in it.
pub fn points(
    view: ClassView,
    route: &Route,
    ends: [(Cell, Option<Point>); 2],
) -> Option<Vec<[f64; 3]>> {
    let heights = view.grid().heights()?;
    let [from, to] = ends.map(|(cell, point)| {
        let mut end = Waypoint::center(cell, 0.0);
        if let Some([x, _, z]) = point.map(|Point(at)| heights.space().to_zone(at)) {
            end.at = [(x, end.at[0]), (z, end.at[1])]
                .map(|(at, centre)| at.clamp(centre - 0.49, centre + 0.49));
        }
        end
    });
    let points = route.walked(view, from, to.at).into_iter().map(
        |Waypoint {
             cell, at: [x, z], ..
         }| {
            let near = heights.center(cell)[1];
            (heights.space()).to_world([x, heights.ground([x, near, z]).unwrap_or(near), z])
        },
    );
    Some(points.collect())
}

pub fn length(points: &[[f64; 3]]) -> f64 {
    let legs = points
        .array_windows()
        .map(|[a, b]| (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2]));
    legs.fold(0.0, |sum, leg| sum + leg)
}
