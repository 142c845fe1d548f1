//! Who has to be matched again when items, room or a way have come free.

use super::{
    crews::{Crew, SMALL_CREW},
    dispatcher::Dispatcher,
    enclosure::{Cut, cut_by},
    errand::Chore,
    offers::break_if,
    shelves::{Gain, stow},
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    nav::{Area, Cell, MoveClass, SiteQuery, Sites},
    zone::MapChanged,
};
use std::collections::BTreeSet;

/// So many chores more than the items or the room could serve, since some may suit nobody.
const SPARE_CHORES: usize = 16;
/// After an edit of more cells, all who wait in the zone are matched again.
const MOST_CELLS_TRACED: usize = 16;

/// What is to be matched again.
#[derive(Default)]
struct Rematch {
    tickets: Vec<Ticket>,
    chores: BTreeSet<Chore>,
    /// The crews, by address, that are among the tickets.
    crews: HashSet<usize>,
}

impl Rematch {
    fn add_crew(&mut self, crew: &Crew) {
        if self.crews.insert(std::ptr::from_ref(crew).addr()) {
            self.tickets.extend(crew.tickets());
        }
    }

    /// Adds up to `count` that it does not have yet, the nearest first.
    fn add_nearest<K: Copy + Ord>(
        &mut self,
        sites: &Sites<K>,
        query: SiteQuery,
        mut count: usize,
        chore: impl Fn(Cell, K) -> Chore,
    ) {
        if self.chores.len() >= MOST_REMATCHED {
            return;
        }
        sites.in_reach(query, |cell, key| {
            count -= usize::from(self.chores.insert(chore(cell, key)));
            break_if(count == 0)
        });
    }
}

/// Beyond so many chores, the whole crew is matched again instead.
const MOST_REMATCHED: usize = 16_384;

impl Dispatcher<'_, '_> {
    pub(super) fn spread_gains(&mut self) {
        let mut gains = std::mem::take(&mut self.items.shelves.gains);
        let mut rematch = Rematch::default();
        if !self.board.crews.zones.is_empty() {
            gains
                .iter()
                .for_each(|gain| self.spread_gain(gain, &mut rematch));
            self.match_again(rematch);
        }
        gains.clear();
        self.items.shelves.gains = gains;
    }

    fn spread_gain(
        &self,
        &Gain {
            zone,
            cell,
            shelf,
            amount,
            item,
            level,
        }: &Gain,
        rematch: &mut Rematch,
    ) {
        let crews = self.board.crews.touching(zone, Area::around(cell, 0));
        let Some(shelves) = self
            .items
            .shelves
            .zones
            .get(&zone)
            .filter(|_| !crews.is_empty())
        else {
            return;
        };
        let (Some(grid), Ok(&id)) = (self.zones.grid(zone), self.ids.get(zone)) else {
            return;
        };
        let count = (amount as usize).saturating_add(SPARE_CHORES);
        let has_better_place = || self.board_view().rooms(zone, level).next().is_some();
        let lacking = |kind| {
            let lists = self.board.lists(zone);
            lists.filter(move |(terms, _)| terms.missing.iter().any(|need| need.0 == kind))
        };
        if item.is_some_and(|kind| !has_better_place() && lacking(kind).next().is_none()) {
            return;
        }
        for ((class, min, max), crew) in crews {
            let Some(view) = grid.view(class).filter(|_| {
                crew.members.len() > SMALL_CREW && rematch.chores.len() < MOST_REMATCHED
            }) else {
                rematch.add_crew(crew);
                continue;
            };
            let beside = std::iter::once(cell).chain(Area::around(cell, 1).cells());
            let Some(from) = beside.into_iter().find(|&near| view.is_open(near)) else {
                continue;
            };
            let query = SiteQuery::from(view, from)
                .beside()
                .within(Area { min, max });
            if let Some(kind) = item {
                let haul = Chore::Haul((id, zone), cell, shelf, kind);
                rematch.chores.extend(has_better_place().then_some(haul));
                for (_, jobs) in lacking(kind) {
                    rematch.add_nearest(jobs, query, count, |_, (id, job)| Chore::Job(id, job));
                }
            } else {
                let room = stow(zone, cell, shelf);
                let strays = shelves
                    .supplies
                    .iter()
                    .filter(|((kind, own), _)| *own < level && self.items.room(room, *kind) > 0);
                for (&(kind, _), sites) in strays {
                    rematch.add_nearest(sites, query, count, |cell, shelf| {
                        Chore::Haul((id, zone), cell, shelf, kind)
                    });
                }
            }
        }
    }

    /// It goes by the map alone and not by the numbers of regions, which a load changes.
    pub(super) fn spread_edits(&mut self, mut edits: Vec<MapChanged>) {
        edits.retain(|edit| self.board.crews.zones.contains_key(&edit.zone));
        let is_small = |area: &Area| area.cells().nth(MOST_CELLS_TRACED).is_none();
        let cells =
            |edit: &MapChanged| edit.area.filter(is_small).into_iter().flat_map(Area::cells);
        // Each cell is taken to open in its turn, so that two which join regions together are seen to.
        let mut shut: HashSet<_> = edits
            .iter()
            .flat_map(|edit| cells(edit).map(|cell| (edit.zone, cell)))
            .collect();
        let mut rematch = Rematch::default();
        let mut gains = Vec::new();
        let mut classes = Vec::<(Entity, Vec<MoveClass>)>::new();
        for edit @ &MapChanged { zone, area, .. } in &edits {
            let (Some(grid), Some(crews)) =
                (self.zones.grid(zone), self.board.crews.zones.get(&zone))
            else {
                continue;
            };
            if classes.iter().all(|known| known.0 != zone) {
                classes.push((
                    zone,
                    Vec::from_iter(BTreeSet::from_iter(crews.crews.keys().map(|key| key.0))),
                ));
            }
            let classes = classes
                .iter()
                .filter(|known| known.0 == zone)
                .flat_map(|known| &known.1);
            let mut is_vast = !area.is_some_and(|area| is_small(&area));
            for cell in cells(edit) {
                for view in classes.clone().filter_map(|&class| grid.view(class)) {
                    let is_wide = view.class().side() > 1;
                    match view
                        .is_open(cell)
                        .then(|| cut_by(view, cell, |other| shut.contains(&(zone, other))))
                    {
                        _ if is_wide && grid.is_open(view.class().with_side(1), cell) => {
                            is_vast = true
                        }
                        None => {}
                        Some(Cut::Unknown) => is_vast = true,
                        Some(Cut::Encloses { cells, .. }) => {
                            let (mut min, mut max) = (cell, cell);
                            for inner in cells {
                                (min.x, max.x) = (min.x.min(inner.x), max.x.max(inner.x));
                                (min.y, max.y) = (min.y.min(inner.y), max.y.max(inner.y));
                            }
                            self.spread_opening(
                                zone,
                                Area::new(Area::around(min, 1).min, Area::around(max, 1).max),
                                &mut rematch,
                                &mut gains,
                            );
                        }
                    }
                }
                shut.remove(&(zone, cell));
            }
            if is_vast {
                crews.crews.values().for_each(|crew| rematch.add_crew(crew));
            }
        }
        self.items.shelves.gains.append(&mut gains);
        self.match_again(rematch);
    }

    /// All that lies in an area has come within reach, and whoever waits there can get out.
    fn spread_opening(
        &self,
        zone: Entity,
        area: Area,
        rematch: &mut Rematch,
        gains: &mut Vec<Gain>,
    ) {
        let astray = self
            .board
            .crews
            .zones
            .get(&zone)
            .into_iter()
            .flat_map(|crews| &crews.astray);
        let is_inside = |cell: Cell| area.contains(cell.on_level(area.min.level));
        rematch
            .tickets
            .extend(astray.filter(|own| is_inside(own.1)).map(|own| own.0));
        let mut has_large_crew = false;
        for (_, crew) in self.board.crews.touching(zone, area) {
            match crew.members.len() > SMALL_CREW {
                true => rematch
                    .tickets
                    .extend(crew.members.in_area(area).map(|member| member.1)),
                false => rematch.add_crew(crew),
            }
            has_large_crew |= crew.members.len() > SMALL_CREW;
        }
        if !has_large_crew {
            return;
        }
        let jobs = self.board.lists(zone).flat_map(|list| list.1.in_area(area));
        rematch
            .chores
            .extend(jobs.map(|(_, (id, job))| Chore::Job(id, job)));
        let first = gains.len();
        for shelves in self.items.shelves.zones.get(&zone).into_iter() {
            let supplies = shelves
                .supplies
                .iter()
                .map(|(&(kind, level), sites)| (Some(kind), level, sites));
            for (item, level, sites) in supplies.chain(
                shelves
                    .rooms
                    .iter()
                    .map(|(&level, sites)| (None, Some(level), sites)),
            ) {
                gains.extend(sites.in_area(area).map(|(cell, shelf)| {
                    let stow = stow(zone, cell, shelf);
                    let amount = item.map_or(1, |kind| self.items.free(stow, kind));
                    Gain {
                        zone,
                        cell,
                        shelf,
                        amount,
                        item,
                        level,
                    }
                }));
            }
        }
        gains[first..].sort_unstable_by_key(|gain| (gain.cell, gain.shelf, gain.item));
    }

    fn match_again(&mut self, rematch: Rematch) {
        for ticket in rematch.tickets {
            self.board.ask_again(ticket);
        }
        self.board.fresh.extend(rematch.chores);
    }
}
