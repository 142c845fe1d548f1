//! The regions that a worker can get to and back from: its own, and those beyond portals.

use super::areas::everywhere;
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    nav::{Area, Cell, ClassView, Cost, Direction, Grid, SiteQuery, Spot},
    zone::Zones,
};
use smallvec::SmallVec;
use std::{cmp::Reverse, collections::BinaryHeap};

/// Only so many of the nearest count.
const MOST_REGIONS: usize = 64;

/// One region.
#[derive(Clone, Copy)]
pub(super) struct Reach<'a> {
    pub(super) zone: Entity,
    pub(super) view: ClassView<'a>,
    /// Where the worker stands, or would arrive.
    pub(super) entry: Cell,
    /// Of getting there, as the crow flies from portal to portal.
    pub(super) cost: u64,
    /// The sites that can be worked from within it.
    pub(super) query: SiteQuery<'a>,
}

/// The nearest first.
pub(super) type Reaches<'a> = SmallVec<[Reach<'a>; 1]>;

pub(super) fn has_portals(grid: &Grid) -> bool {
    grid.portals().next().is_some()
}

impl<'a> Reach<'a> {
    #[inline]
    fn new(zone: Entity, view: ClassView<'a>, entry: Cell, cost: u64, area: Area) -> Self {
        let query = SiteQuery::from(view, entry).beside().within(area);
        Self {
            zone,
            view,
            entry,
            cost,
            query,
        }
    }

    /// One who has an area takes no portal.
    #[inline]
    pub(super) fn all(
        zones: &'a Zones,
        (zone, cell): (Entity, Cell),
        view: ClassView<'a>,
        area: Option<Area>,
    ) -> Reaches<'a> {
        let own = Self::new(zone, view, cell, 0, area.unwrap_or(everywhere()));
        match area.is_none() && has_portals(view.grid()) {
            true => own.with_those_beyond(zones),
            false => [own].into(),
        }
    }

    fn with_those_beyond(self, zones: &'a Zones) -> Reaches<'a> {
        let step = u64::from(Direction::East.length()) * u64::from(Cost::NORMAL.0);
        let (mut found, mut portals) = (Reaches::from([self]), Vec::new());
        let mut open = BinaryHeap::<Reverse<(u64, Spot, usize)>>::new();
        let mut read = 0;
        loop {
            if let Some(from) = found.get(read) {
                let own = from.view.grid().portals();
                let own = own.filter(|portal| from.view.connected(from.entry, portal.0));
                let cost =
                    |entrance| from.cost + step * (1 + u64::from(from.entry.distance(entrance)));
                open.extend(own.map(|(entrance, exit)| Reverse((cost(entrance), exit, read))));
                read += 1;
            }
            let Some(Reverse((cost, exit, from))) = open.pop() else {
                break;
            };
            let view = zones
                .view(exit.map, self.view.class())
                .filter(|view| view.is_open(exit.cell));
            let Some((zone, view)) = zones.zone(exit.map).zip(view) else {
                continue;
            };
            let is_known =
                |known: &Self| known.zone == zone && view.connected(known.entry, exit.cell);
            match found.iter().position(is_known) {
                Some(to) => portals.push((from, to)),
                None if found.len() < MOST_REGIONS => {
                    portals.push((from, found.len()));
                    found.push(Self::new(zone, view, exit.cell, cost, everywhere()));
                }
                None => {}
            }
        }
        // A bit for each that leads home.
        let (mut homeward, mut before) = (1_u64, 0);
        while std::mem::replace(&mut before, homeward) != homeward {
            portals
                .iter()
                .for_each(|&(from, to)| homeward |= (homeward >> to & 1) << from);
        }
        let found = found.into_iter().zip(0..);
        found
            .filter_map(|(reach, bit)| (homeward >> bit & 1 == 1).then_some(reach))
            .collect()
    }
}
