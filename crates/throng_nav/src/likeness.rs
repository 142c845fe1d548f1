//! Keeping a grid as it was, and editing it back to that.

use crate::{Area, Cell, Grid, Toll};
use std::collections::BTreeSet;

/// Beyond so many runs of cells, preparing the map afresh is quicker than mending it.
const MOST_RUNS: usize = 4_096;

impl Grid {
    /// Edits it until it is like another, and returns the areas that have changed. So what has been prepared
    /// is kept. If too much differs it is replaced, and that gives `None`.
    pub fn edit_to_match(&mut self, other: &Self) -> Option<Vec<Area>> {
        let is_alike = self.size() == other.size()
            && self.table() == other.table()
            && self.heights() == other.heights()
            && self.link_kinds().eq(other.link_kinds());
        let runs = is_alike.then(|| Vec::from_iter(self.runs_unlike(other).take(MOST_RUNS + 1)));
        let Some(mut changed) = runs.filter(|runs| runs.len() <= MOST_RUNS) else {
            *self = other.unprepared();
            return None;
        };
        for &run in &changed {
            other
                .terrain(run.min)
                .map(|terrain| self.fill(run, terrain));
        }
        let [own, theirs] = [&*self, other].map(|grid| {
            let tolls = grid
                .tolls()
                .map(|(class, run, toll)| (class, run.min, run.max, toll.0));
            BTreeSet::from_iter(tolls)
        });
        let lifted = own
            .difference(&theirs)
            .map(|&(class, min, max, _)| (class, min, max, Toll::FREE.0));
        for (class, min, max, toll) in lifted.chain(theirs.difference(&own).copied()) {
            changed.extend(self.set_toll(class, Area { min, max }, Toll(toll)));
        }
        let point = |cell| Area::around(cell, 0);
        let [own, theirs] = [&*self, other].map(|grid| BTreeSet::from_iter(grid.links()));
        for &(a, b) in own.symmetric_difference(&theirs) {
            if !self.unlink(a, b) {
                let _ = self.link(a, b);
            }
            changed.extend([a, b].map(point));
        }
        let [own, theirs] = [&*self, other].map(|grid| BTreeSet::from_iter(grid.portals()));
        for &(entrance, _) in own.symmetric_difference(&theirs) {
            match other.portal(entrance) {
                Some(exit) => _ = self.open_portal(entrance, exit),
                None => _ = self.close_portal(entrance),
            }
            changed.push(point(entrance));
        }
        Some(changed)
    }

    /// Each run of one terrain in a row of the other, in which this one has something else.
    fn runs_unlike(&self, other: &Self) -> impl Iterator<Item = Area> {
        let (width, height) = (
            usize::from(self.size().width()),
            usize::from(self.size().height()),
        );
        let rows = self
            .terrains()
            .chunks(width)
            .zip(other.terrains().chunks(width));
        let unlike = rows.enumerate().filter(|(_, (own, theirs))| own != theirs);
        unlike.flat_map(move |(row, (own, theirs))| {
            let cell = move |x: usize| {
                Cell::new(x as u16, (row % height) as u16).on_level((row / height) as u16)
            };
            let mut end = 0;
            std::iter::from_fn(move || {
                let first = (end..width).find(|&x| own[x] != theirs[x])?;
                end = (first..width)
                    .find(|&x| own[x] == theirs[x] || theirs[x] != theirs[first])
                    .unwrap_or(width);
                Some(Area::new(cell(first), cell(end - 1)))
            })
        })
    }
}
