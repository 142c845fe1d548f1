//! Spaces that bodies close off: enemies, and friends who hold their ground. The map shows a way, and a
//! solid worker has none, so it is offered nothing on the other side while they stand.

use super::{
    areas::{bounds, neighbours, point, stands},
    census::Bodies,
    reach::Reach,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bevy_throng_core::{
    nav::{Area, Cell, MoveClass, Spot},
    spatial::Faction,
};
use std::{cmp::Reverse, collections::BinaryHeap};

/// A larger space is not followed to its end.
const LARGEST_POCKET: usize = 4_096;
pub(super) const MOST_BARRIERS: usize = 256;

pub(super) struct Barrier {
    pub(super) zone: Entity,
    /// Whom it stops.
    pub(super) class: MoveClass,
    pub(super) faction: Faction,
    /// Each with where it stands.
    pub(super) bodies: Vec<(Entity, Cell)>,
    /// The cells that they deny the class, and those that they close off. Both are sorted.
    pub(super) denied: Vec<Cell>,
    pub(super) pocket: Vec<Cell>,
    /// No site outside it is worked from one of those cells. It is on level 0.
    pub(super) bounds: Area,
}

/// One of the two searches that make for each other.
struct Front {
    open: BinaryHeap<Reverse<(u64, Cell)>>,
    toward: Cell,
    cells: Vec<Cell>,
    denied: Vec<(Cell, Entity)>,
}

impl Barrier {
    pub(super) fn new(
        (zone, class, faction): (Entity, MoveClass, Faction),
        bodies: Vec<(Entity, Cell)>,
        mut denied: Vec<Cell>,
        mut pocket: Vec<Cell>,
    ) -> Option<Self> {
        denied.sort_unstable();
        denied.dedup();
        pocket.sort_unstable();
        let bounds = bounds(denied.iter().chain(&pocket).copied())?.widened(class.side().into());
        Some(Self {
            zone,
            class,
            faction,
            bodies,
            denied,
            pocket,
            bounds,
        })
    }

    /// The one between a reach's entry and a site, if there is one.
    pub(super) fn between(
        reach: &Reach,
        site: Cell,
        faction: Faction,
        walker: Entity,
        bodies: &Bodies,
    ) -> Option<Self> {
        let map = bodies.all.get(walker).ok()?.position.spot().map;
        let (zone, view) = (reach.zone, reach.view);
        let body_on = |cell| {
            let mut others = view
                .class()
                .footprint(cell)
                .cells()
                .filter_map(|cell| bodies.crowd.occupant(zone, cell));
            let gate = || {
                bodies
                    .crowd
                    .gate_against(Spot { map, cell }, view.class(), faction)
            };
            others
                .find(|&other| other != walker && bodies.post_against(other, faction).is_some())
                .or_else(gate)
        };
        let mut fronts = [site, reach.entry].map(|toward| Front {
            open: BinaryHeap::new(),
            toward,
            cells: Vec::new(),
            denied: Vec::new(),
        });
        let mut sides = HashMap::<Cell, usize>::with_capacity(128);
        // Returns `None` where the two meet.
        let mut visit = |front: &mut Front, side, cell| {
            match sides.get(&cell) {
                Some(&known) => return (known == side).then_some(()),
                None if let Some(body) = body_on(cell) => front.denied.push((cell, body)),
                None => {
                    sides.insert(cell, side);
                    front.cells.push(cell);
                    front
                        .open
                        .push(Reverse((cell.squared_distance(front.toward), cell)));
                }
            }
            Some(())
        };
        visit(&mut fronts[0], 0, reach.entry)?;
        for cell in stands(view, point(site)).filter(|&cell| view.connected(reach.entry, cell)) {
            visit(&mut fronts[1], 1, cell)?;
        }
        let mut side = 1;
        while let Some(Reverse((_, cell))) = fronts[side].open.pop() {
            (fronts[side].cells.len() <= LARGEST_POCKET).then_some(())?;
            neighbours(view, cell).try_for_each(|next| visit(&mut fronts[side], side, next))?;
            // The smaller is the one that can end.
            side = usize::from(fronts[1].cells.len() <= fronts[0].cells.len());
        }
        let Front { cells, denied, .. } = &mut fronts[side];
        let mut posts = Vec::new();
        for &(_, body) in &*denied {
            let post = (body, bodies.post_against(body, faction)?.1);
            posts.extend((!posts.contains(&post)).then_some(post));
        }
        let denied = denied.iter().map(|own| own.0).collect();
        let found = Self::new(
            (zone, view.class(), faction),
            posts,
            denied,
            std::mem::take(cells),
        )?;
        (!found.bodies.is_empty() && found.stops(faction, reach, site)).then_some(found)
    }

    /// Whether it keeps one of a faction who is at the reach's entry from a site.
    pub(super) fn stops(&self, faction: Faction, reach: &Reach, site: Cell) -> bool {
        if (self.zone, self.class, self.faction) != (reach.zone, reach.view.class(), faction) {
            return false;
        }
        let is_in = |cells: &[Cell], cell| cells.binary_search(&cell).is_ok();
        let is_inside = is_in(&self.pocket, reach.entry);
        if !self.bounds.contains(site.on_level(0)) {
            return is_inside;
        }
        // One who is part of it can step off to either side.
        !is_in(&self.denied, reach.entry)
            && stands(reach.view, point(site)).all(|cell| {
                is_in(&self.denied, cell)
                    || is_in(&self.pocket, cell) != is_inside
                    || !reach.view.connected(reach.entry, cell)
            })
    }

    pub(super) fn still_stands(&self, bodies: &Bodies) -> bool {
        let stands = |&(body, cell): &(Entity, Cell)| {
            bodies.post_against(body, self.faction) == Some((self.zone, cell))
        };
        self.bodies.iter().all(stands)
    }
}
