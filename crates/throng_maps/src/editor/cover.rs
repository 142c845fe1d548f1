//! The cells that a shape covers: those whose centres are in it. Where it passes between two
//! centres and holds neither, a step from one to the other would still go through it.

use super::Budget;
use crate::FileError;
use std::ops::Range;

/// X and Y, with Y down.
pub(crate) type Point = (f64, f64);

/// A shape with straight edges.
#[derive(Clone)]
pub(crate) struct Outline {
    pub points: Vec<Point>,
    /// Whether it is a polygon, and no polyline.
    pub is_filled: bool,
}

impl Outline {
    pub fn rectangle((left, top): Point, (width, height): Point) -> Self {
        let (right, bottom) = (left + width, top + height);
        Self {
            points: vec![(left, top), (right, top), (right, bottom), (left, bottom)],
            is_filled: true,
        }
    }

    pub fn map(mut self, moved: impl Fn(Point) -> Point) -> Self {
        for point in &mut self.points {
            *point = moved(*point);
        }
        self
    }
}

#[derive(Default)]
pub(crate) struct Cover {
    /// A row, and its columns whose centres are inside.
    pub spans: Vec<(i32, Range<i32>)>,
    /// The cell that the shape passes through, and its neighbour on the other side of the shape.
    pub gaps: Vec<[(i32, i32); 2]>,
    pub is_line: bool,
}

impl Cover {
    /// Of an outline that is measured in cells. Only these columns and rows are looked at.
    pub fn of(
        outline: &Outline,
        [columns, rows]: [Range<i32>; 2],
        budget: &mut Budget,
    ) -> Result<Self, FileError> {
        let mut cover = Self {
            is_line: !outline.is_filled,
            ..Self::default()
        };
        for (row, from, to) in runs(outline, |point| point, rows, budget)? {
            match gap(from, to) {
                Some(pair) => cover.gaps.push(pair.map(|column| (column, row))),
                None => (cover.spans).push((row, first_centre_from(from)..first_centre_from(to))),
            }
        }
        for (column, from, to) in runs(outline, |(x, y)| (y, x), columns, budget)? {
            let pair = gap(from, to).map(|pair| pair.map(|row| (column, row)));
            cover.gaps.extend(pair);
        }
        Ok(cover)
    }
}

/// Where the line through the centres of each row enters and leaves the outline.
fn runs(
    outline: &Outline,
    turned: fn(Point) -> Point,
    rows: Range<i32>,
    budget: &mut Budget,
) -> Result<Vec<(i32, f64, f64)>, FileError> {
    let points = outline.points.iter();
    let points = points.map(|&(x, y)| turned((snap(x), snap(y))));
    let closing = points.clone().take(outline.is_filled.into());
    let mut crossings = Vec::new();
    for ((x0, y0), (x1, y1)) in points.clone().zip(points.skip(1).chain(closing)) {
        let first = first_centre_from(y0.min(y1)).max(rows.start);
        let crossed = first..first_centre_from(y0.max(y1)).min(rows.end);
        budget.spend(1 + Budget::STORED * crossed.len())?;
        let x_at = |row| x0 + (f64::from(row) + 0.5 - y0) * (x1 - x0) / (y1 - y0);
        crossings.extend(crossed.map(|row| (row, snap(x_at(row)))));
    }
    crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let runs = crossings.chunks_exact(1 + usize::from(outline.is_filled));
    let runs = runs.map(|run| (run[0].0, run[0].1, run[run.len() - 1].1));
    Ok(runs.collect())
}

/// For a run that holds no centre: the cell that it is in, and the one beyond it.
fn gap(from: f64, to: f64) -> Option<[i32; 2]> {
    let (after, own) = (first_centre_from(from), cell_at(from.midpoint(to)));
    let other = match own == after {
        true if from.fract().abs() == 0.5 => own,
        true => after - 1,
        false => after,
    };
    (after == first_centre_from(to)).then_some([own, other])
}

/// The first column or row whose centre is at or after this place.
pub(crate) fn first_centre_from(at: f64) -> i32 {
    (snap(at) - 0.5).ceil() as i32
}

pub(crate) fn cell_at(at: f64) -> i32 {
    snap(at).floor() as i32
}

/// A quarter turn is not exact, and must not push a point off a grid line. The result is finite,
/// and small enough for a few to be added as `i32`.
fn snap(at: f64) -> f64 {
    const STEPS: f64 = (1 << 20) as f64;
    const FAR: i64 = 1 << 48;
    ((at * STEPS).round() as i64).clamp(-FAR, FAR) as f64 / STEPS
}
