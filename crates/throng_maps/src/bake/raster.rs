//! Triangles to solid spans, in a window of the grid whose cells are cut into samples.

use super::{SAMPLES, settings::Limits};
use crate::mesh::cross;
use throng_nav::{Area, Cell, Footing, Terrain};

/// A triangle must reach so far into a sample to count, so that a level that is built to the grid
/// bakes to just its own cells.
const MARGIN: f64 = 1e-3;
pub(super) const NO_HEIGHT: i32 = i32::MIN;

/// Across and down in samples, and up in the units of a [`Footing`].
pub(super) type Point = [f64; 3];

/// What is solid in one sample, with no gap in it of more than a step.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) low: i32,
    pub(super) high: i32,
    /// The top of its highest face that can be walked on, and that face's terrain.
    pub(super) floor: (i32, Terrain),
    /// The highest face at the very centre of a cell.
    pub(super) centre: i32,
}

#[derive(Default)]
pub(super) struct Raster {
    /// In samples: the first column and row, and those after the last.
    bounds: [[usize; 2]; 2],
    /// Row by row, each from the bottom up.
    samples: Vec<Vec<Span>>,
    /// The lowest and the highest point in each sample of the row in hand.
    row: Vec<[f64; 2]>,
}

impl Raster {
    pub(super) fn clear(&mut self, window: Area) {
        let first = [window.min.x, window.min.y].map(|at| usize::from(at) * SAMPLES);
        let end = [window.max.x, window.max.y].map(|at| (usize::from(at) + 1) * SAMPLES);
        self.bounds = [first, end];
        let count = (end[0] - first[0]) * (end[1] - first[1]);
        self.samples
            .resize_with(self.samples.len().max(count), Vec::new);
        self.samples[..count].iter_mut().for_each(Vec::clear);
        self.row.resize(end[0] - first[0], [0.0; 2]);
    }

    /// One of the samples of a cell of the window.
    pub(super) fn spans(&self, cell: Cell, [across, down]: [usize; 2]) -> &[Span] {
        let [x, y] = [cell.x, cell.y].map(|at| usize::from(at) * SAMPLES);
        &self.samples[self.index(x + across, y + down)]
    }

    fn index(&self, x: usize, y: usize) -> usize {
        let [first, end] = self.bounds;
        (y - first[1]) * (end[0] - first[0]) + x - first[0]
    }

    /// The samples of the window that a stretch along an axis reaches into.
    fn reach(&self, axis: usize, low: f64, high: f64) -> std::ops::Range<usize> {
        let (first, last) = match high - low > 2.0 * MARGIN {
            true => (low + MARGIN, high - MARGIN),
            false => (low.midpoint(high), low.midpoint(high)),
        };
        (first as usize).max(self.bounds[0][axis])..(last as usize + 1).min(self.bounds[1][axis])
    }

    pub(super) fn draw(&mut self, mut corners: [Point; 3], look: (Terrain, bool), limits: &Limits) {
        let unit = [
            1.0 / SAMPLES as f64,
            1.0 / SAMPLES as f64,
            1.0 / f64::from(Footing::PER_CELL),
        ];
        let edge = |to: usize| [0, 1, 2].map(|n| (corners[to][n] - corners[0][n]) * unit[n]);
        // Rows run towards +Z, so this order of axes is left-handed.
        let normal = cross(edge(2), edge(1));
        let length = normal.iter().map(|part| part * part).sum::<f64>().sqrt();
        if length == 0.0 {
            return;
        }
        let (up, (terrain, is_two_sided)) = (normal[2] / length, look);
        let is_floor = up >= limits.flatness || is_two_sided && -up >= limits.flatness;
        if up.abs() < MARGIN {
            // A wall on the border of two samples belongs to the one behind it.
            for corner in &mut corners {
                (0..2).for_each(|axis| corner[axis] -= 2.0 * MARGIN * normal[axis] / length);
            }
        }
        let (top, bottom) = extent(&corners, 1);
        for y in self.reach(1, top, bottom) {
            let (outline, count) = slice(&corners, y as f64);
            let (left, right) = extent(&outline[..count], 0);
            let columns = self.reach(0, left, right);
            if count == 0 || columns.is_empty() {
                continue;
            }
            self.trace(&outline[..count], &columns);
            for x in columns {
                let [low, high] = self.row[x - self.bounds[0][0]].map(round);
                let is_centre = x % SAMPLES == SAMPLES / 2 && y % SAMPLES == SAMPLES / 2;
                let centre = is_centre.then(|| height_at(&corners, x as f64 + 0.5, y as f64 + 0.5));
                let span = Span {
                    low,
                    high,
                    floor: (if is_floor { high } else { NO_HEIGHT }, terrain),
                    centre: centre.flatten().map_or(NO_HEIGHT, round),
                };
                let index = self.index(x, y);
                if low <= high {
                    insert(&mut self.samples[index], span, limits.step);
                }
            }
        }
    }

    /// A flat shape is highest and lowest on its outline.
    fn trace(&mut self, outline: &[Point], columns: &std::ops::Range<usize>) {
        let first = self.bounds[0][0];
        self.row[columns.start - first..columns.end - first].fill([f64::MAX, f64::MIN]);
        let mut before = outline[outline.len() - 1];
        for &corner in outline {
            let (a, b) = if before[0] <= corner[0] {
                (before, corner)
            } else {
                (corner, before)
            };
            before = corner;
            let slope = (b[2] - a[2]) / (b[0] - a[0]);
            let mut entered = a[2];
            let start = (a[0] as usize).max(columns.start);
            if start as f64 > a[0] && b[0] > a[0] {
                entered += slope * (start as f64 - a[0]);
            }
            for x in start..(b[0] as usize + 1).min(columns.end) {
                let border = x as f64 + 1.0;
                let left = if border < b[0] {
                    a[2] + slope * (border - a[0])
                } else {
                    b[2]
                };
                let [low, high] = &mut self.row[x - first];
                (*low, *high) = (
                    lesser(*low, lesser(entered, left)),
                    greater(*high, greater(entered, left)),
                );
                entered = left;
            }
        }
    }
}

// No number here is NaN, which `f64::min` would take time to look for.
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

fn round(height: f64) -> i32 {
    (height + 0.5_f64.copysign(height)) as i32
}

fn extent(points: &[Point], axis: usize) -> (f64, f64) {
    let widen = |(low, high), point: &Point| (lesser(low, point[axis]), greater(high, point[axis]));
    points.iter().fold((f64::MAX, f64::MIN), widen)
}

/// The corners of the part of a triangle that lies in one row, and how many they are.
fn slice(corners: &[Point; 3], top: f64) -> ([Point; 6], usize) {
    let (mut outline, mut count, bottom) = ([[0.0; 3]; 6], 0, top + 1.0);
    for (a, b) in [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (corners[a], corners[b])) {
        if lesser(a[1], b[1]) > bottom || greater(a[1], b[1]) < top {
            continue;
        }
        for end in [a, b] {
            let y = greater(top, lesser(bottom, end[1]));
            outline[count] = match y == end[1] {
                true => end,
                false => {
                    let share = (y - a[1]) / (b[1] - a[1]);
                    [
                        a[0] + (b[0] - a[0]) * share,
                        y,
                        a[2] + (b[2] - a[2]) * share,
                    ]
                }
            };
            count += usize::from(count == 0 || outline[count] != outline[count - 1]);
        }
    }
    (outline, count)
}

/// The height of a triangle over a point that it covers.
fn height_at([a, b, c]: &[Point; 3], x: f64, y: f64) -> Option<f64> {
    let side = |p: &Point, q: &Point| (p[0] - x) * (q[1] - y) - (q[0] - x) * (p[1] - y);
    let weights = [side(b, c), side(c, a), side(a, b)];
    let sum: f64 = weights.iter().sum();
    let is_inside = sum.abs() > 1e-12 && weights.iter().all(|weight| weight / sum >= -1e-9);
    is_inside.then(|| (weights[0] * a[2] + weights[1] * b[2] + weights[2] * c[2]) / sum)
}

/// The result does not depend on the order of insertions.
fn insert(spans: &mut Vec<Span>, mut new: Span, step: i32) {
    let first = spans.partition_point(|span| span.high + step < new.low);
    let mut end = first;
    while let Some(span) = spans.get(end).filter(|span| span.low - step <= new.high) {
        new = Span {
            low: new.low.min(span.low),
            high: new.high.max(span.high),
            floor: new.floor.max(span.floor),
            centre: new.centre.max(span.centre),
        };
        end += 1;
    }
    if end == first {
        spans.insert(first, new);
    } else {
        spans[first] = new;
        spans.drain(first + 1..end);
    }
}
