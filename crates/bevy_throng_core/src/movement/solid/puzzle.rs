//! A few bodies in a tight place, as a sliding puzzle: who steps when, so that the first of them gets through.
//!
//! The search takes first the layouts in which a body is on a cell, or two are on a pair of cells, for the first
//! time. So it tries what has not been tried before it shuffles those who are in nobody's way.

use bevy_platform::collections::HashSet;
use smallvec::SmallVec;
use std::collections::VecDeque;
use throng_nav::{Cell, Direction, MoveClass};

pub(super) const MOST_BODIES: usize = 6;
/// How many layouts are looked at before it counts as hopeless.
const MOST_LAYOUTS: usize = 12_000;

/// Where each body is.
type Layout = SmallVec<[Cell; MOST_BODIES]>;

/// A body, by its place in the list, and its step.
pub(super) type Slide = (u8, Direction);

/// Gives the slides, if there are any, and the number of layouts that it has looked at. `can_step` knows of all
/// that does not move.
pub(super) fn solve(
    bodies: &[(Cell, MoveClass)],
    can_step: impl Fn(usize, Cell, Direction) -> bool,
    is_goal: impl Fn(Cell) -> bool,
) -> (Option<VecDeque<Slide>>, usize) {
    let start = Layout::from_iter(bodies.iter().map(|body| body.0));
    let (mut seen, mut sights) = (HashSet::from([start.clone()]), Sights::default());
    // Each with the one before it and the slide between them.
    let mut layouts = vec![(start, None::<(usize, Slide)>)];
    let mut open = [VecDeque::from([0]), VecDeque::new(), VecDeque::new()];
    while layouts.len() < MOST_LAYOUTS
        && let Some(before) = open.iter_mut().find_map(VecDeque::pop_front)
    {
        for (body, turn) in (0..bodies.len()).flat_map(|body| [0, 2, 4, 6].map(|turn| (body, turn)))
        {
            let (mut layout, way) = (layouts[before].0.clone(), Direction::East.turned(turn));
            if !can_step(body, layout[body], way) {
                continue;
            }
            layout[body] = layout[body].toward(way, 1);
            let covered = |one: usize| bodies[one].1.footprint(layout[one]);
            let collides =
                |other| other != body && covered(other).intersection(covered(body)).is_some();
            if (0..bodies.len()).any(collides) || !seen.insert(layout.clone()) {
                continue;
            }
            let is_solved = body == 0 && is_goal(layout[0]);
            open[sights.staleness(&layout, body)].push_back(layouts.len());
            layouts.push((layout, Some((before, (body as u8, way)))));
            if is_solved {
                let back =
                    std::iter::successors(layouts[layouts.len() - 1].1, |link| layouts[link.0].1);
                let back = Vec::from_iter(back.map(|link| link.1));
                return (Some(back.into_iter().rev().collect()), layouts.len());
            }
        }
    }
    (None, layouts.len())
}

/// The bodies that have been seen on cells at one time. One alone is paired with itself.
#[derive(Default)]
struct Sights(HashSet<[(u8, Cell); 2]>);

impl Sights {
    /// 0 if the body that has moved is somewhere new, 1 if it is so with another, and else 2.
    fn staleness(&mut self, layout: &Layout, moved: usize) -> usize {
        let of = |body: usize| (body as u8, layout[body]);
        let each = (0..layout.len()).map(|other| {
            match self.0.insert([of(moved.min(other)), of(moved.max(other))]) {
                true => usize::from(other != moved),
                false => 2,
            }
        });
        each.min().unwrap_or(2)
    }
}
