//! Who has to be matched again when items, room or a way have come free.

use super::{
    areas::{bounds, point},
    barrier::Barrier,
    board::Board,
    crews::{Crew, SMALL_CREW},
    dispatcher::Dispatcher,
    enclosure::cut_by,
    errand::Chore,
    offers::break_if,
    reach::{Reach, has_portals},
    shelves::{Gain, stow},
    stack::is_open_to,
    view::{Approach, BoardView},
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    nav::{Area, Cell, MoveClass, Sites},
    spatial::Faction,
    zone::MapChanged,
};
use std::collections::BTreeSet;

/// So many chores more than the items or the room could serve, since some may suit nobody.
const SPARE_CHORES: usize = 16;
/// After an edit of more cells, all who wait in the zone are matched again.
const MOST_CELLS_TRACED: usize = 16;
/// Beyond so many chores, the whole crew is matched again instead.
const MOST_REMATCHED: usize = 16_384;
/// A sweep comes after so long, and so much longer for each who waits, which bounds what sweeps cost.
const SWEEP_MILLIS: u32 = 1_000;
const SWEEP_MILLIS_PER_WORKER: u32 = 1;

/// What is to be matched again.
#[derive(Default)]
struct Rematch {
    tickets: Vec<Ticket>,
    chores: BTreeSet<Chore>,
    /// The crews, by address, that are among the tickets.
    crews: HashSet<usize>,
    gains: Vec<Gain>,
    /// There may be more whom it concerns.
    is_partial: bool,
}

pub(super) fn spread_gains(dispatcher: &mut Dispatcher) {
    let mut gains = std::mem::take(&mut dispatcher.items.shelves.gains);
    gains.append(&mut dispatcher.board.released);
    if !dispatcher.board.crews.zones.is_empty() {
        let mut rematch = Rematch::default();
        gains
            .iter()
            .for_each(|gain| rematch.add_gain(dispatcher.board_view(), gain));
        rematch.carry_out(dispatcher);
    }
    gains.clear();
    dispatcher.items.shelves.gains = gains;
}

pub(super) fn spread_edits(dispatcher: &mut Dispatcher, edits: &[MapChanged]) {
    if edits.is_empty() {
        return;
    }
    lift_barriers(dispatcher, |barrier, _| {
        let touches = |area: Area| {
            bounds([area.min, area.max])
                .and_then(|area| area.intersection(barrier.bounds))
                .is_some()
        };
        edits
            .iter()
            .any(|edit| edit.zone == barrier.zone && edit.area.is_none_or(touches))
    });
    let mut rematch = Rematch::default();
    rematch.add_edits(dispatcher.board_view(), edits);
    rematch.carry_out(dispatcher);
}

pub(super) fn lift_barriers(
    dispatcher: &mut Dispatcher,
    is_over: impl Fn(&Barrier, &super::census::Bodies) -> bool,
) {
    let lifted = dispatcher
        .board
        .barriers
        .extract_if(.., |barrier| is_over(barrier, &dispatcher.bodies));
    let mut rematch = Rematch::default();
    for barrier in Vec::from_iter(lifted) {
        rematch.add_opening(dispatcher.board_view(), barrier.zone, barrier.bounds);
    }
    rematch.carry_out(dispatcher);
}

/// Has all who wait ask again.
pub(super) fn sweep(board: &mut Board) {
    for agent in Vec::from_iter(board.crews.agents.keys().copied()) {
        board.ask_all_again(agent);
    }
}

impl Rematch {
    fn carry_out(mut self, dispatcher: &mut Dispatcher) {
        if self.is_partial && dispatcher.board.sweep_at.is_none() {
            let waiting = u32::try_from(dispatcher.board.crews.agents.len()).unwrap_or(u32::MAX);
            dispatcher.board.sweep_at = Some(dispatcher.after(
                SWEEP_MILLIS.saturating_add(waiting.saturating_mul(SWEEP_MILLIS_PER_WORKER)),
            ));
        }
        if !self.gains.is_empty() {
            dispatcher.items.shelves.gains.append(&mut self.gains);
        }
        self.tickets
            .into_iter()
            .for_each(|ticket| dispatcher.board.ask_again(ticket));
        dispatcher.board.fresh.extend(self.chores);
    }

    fn add_crew(&mut self, crew: &Crew) {
        if self.crews.insert(std::ptr::from_ref(crew).addr()) {
            self.tickets.extend(crew.tickets());
        }
    }

    /// Adds up to `count` that it does not have yet, the nearest first.
    fn add_nearest<K: Copy + Ord>(
        &mut self,
        sites: &Sites<K>,
        reach: &Reach,
        mut count: usize,
        chore: impl Fn(Cell, K) -> Option<Chore>,
    ) {
        self.is_partial |= self.chores.len() >= MOST_REMATCHED
            || sites
                .in_reach(reach.query, |cell, key| {
                    count -= usize::from(
                        chore(cell, key).is_some_and(|chore| self.chores.insert(chore)),
                    );
                    break_if(count == 0)
                })
                .is_some();
    }

    fn add_gain(
        &mut self,
        view: BoardView,
        gain @ &Gain {
            zone,
            cell,
            item,
            level,
            ..
        }: &Gain,
    ) {
        let place = (zone, point(cell));
        for Approach { key, crew, .. } in view.approaches(place) {
            let is_wanted = |kind| {
                view.items
                    .shelves
                    .rooms(zone, key.faction, level)
                    .next()
                    .is_some()
                    || view
                        .board
                        .lists(zone)
                        .any(|list| list.0.lacks(kind).is_some())
                    || view.world.zones.grid(zone).is_some_and(has_portals)
            };
            if !item.is_none_or(is_wanted) {
            } else if crew.members.len() <= SMALL_CREW || self.chores.len() >= MOST_REMATCHED {
                self.add_crew(crew);
            } else {
                for reach in view
                    .stand_ins(key, place)
                    .iter()
                    .flat_map(|own| &own.reaches)
                {
                    self.add_chores_for(view, gain, reach, key.faction);
                }
            }
        }
    }

    /// Those of one region that a gain could serve.
    fn add_chores_for(
        &mut self,
        view: BoardView,
        &Gain {
            zone,
            cell,
            shelf,
            amount,
            item,
            level,
        }: &Gain,
        reach: &Reach,
        faction: Option<Faction>,
    ) {
        let (count, shelves) = (
            (amount as usize).saturating_add(SPARE_CHORES),
            &view.items.shelves,
        );
        if let Some(kind) = item {
            let has_better_place = shelves.rooms(reach.zone, faction, level).next().is_some();
            self.chores.extend(
                view.haul((zone, cell, shelf), kind)
                    .filter(|_| has_better_place),
            );
            for (_, jobs) in view
                .board
                .lists(reach.zone)
                .filter(|list| list.0.lacks(kind).is_some())
            {
                self.add_nearest(jobs, reach, count, |_, (id, job)| Some(Chore::Job(id, job)));
            }
        } else if let Some((storage, there)) = shelves
            .storage(stow(zone, cell, shelf))
            .zip(shelves.zones.get(&reach.zone))
        {
            for (&(goods, own), sites) in &there.supplies {
                if own < level && storage.accepts(goods.kind) && is_open_to(goods.owner, faction) {
                    self.add_nearest(sites, reach, count, |cell, shelf| {
                        view.haul((reach.zone, cell, shelf), goods.kind)
                    });
                }
            }
        }
    }

    /// It goes by the map alone and not by the numbers of regions, which a load changes.
    fn add_edits(&mut self, board: BoardView, edits: &[MapChanged]) {
        let is_small = |area: &Area| area.cells().nth(MOST_CELLS_TRACED).is_none();
        let cells =
            |edit: &MapChanged| edit.area.filter(is_small).into_iter().flat_map(Area::cells);
        // Each cell is taken to open in its turn, so that two which join regions together are seen to.
        let mut shut: HashSet<_> = edits
            .iter()
            .flat_map(|edit| cells(edit).map(|cell| (edit.zone, cell)))
            .collect();
        let mut classes = Vec::<(Entity, Vec<MoveClass>)>::new();
        for edit @ &MapChanged { zone, area, .. } in edits {
            let Some(grid) = board.world.zones.grid(zone) else {
                continue;
            };
            self.is_partial |= has_portals(grid) && !board.board.crews.roaming.is_empty();
            let Some(crews) = board.board.crews.zones.get(&zone) else {
                continue;
            };
            if classes.iter().all(|known| known.0 != zone) {
                classes.push((
                    zone,
                    Vec::from_iter(BTreeSet::from_iter(crews.crews.keys().map(|key| key.class))),
                ));
            }
            let classes = classes
                .iter()
                .filter(|known| known.0 == zone)
                .flat_map(|known| &known.1);
            let mut is_vast = !area.is_some_and(|area| is_small(&area));
            for cell in cells(edit) {
                for view in classes.clone().filter_map(|&class| grid.view(class)) {
                    if view.class().side() > 1 {
                        is_vast |= grid.is_open(view.class().with_side(1), cell);
                    } else if let Some(region) = view.region(cell) {
                        let cut = cut_by(
                            view,
                            (point(cell), region),
                            |other| shut.contains(&(zone, other)),
                            |_| 1,
                        );
                        is_vast |= cut.may_part_more;
                        let opened = bounds(cut.inside.into_iter().chain([cell]));
                        opened.inspect(|&opened| self.add_opening(board, zone, opened.widened(1)));
                    }
                }
                shut.remove(&(zone, cell));
            }
            if is_vast {
                crews.crews.values().for_each(|crew| self.add_crew(crew));
            }
        }
    }

    /// All that lies in the columns and rows of an area has come within reach, and whoever waits there can get out.
    fn add_opening(
        &mut self,
        BoardView {
            board,
            items,
            world,
        }: BoardView,
        zone: Entity,
        area: Area,
    ) {
        self.is_partial |=
            !board.crews.roaming.is_empty() && world.zones.grid(zone).is_some_and(has_portals);
        let astray = board
            .crews
            .zones
            .get(&zone)
            .into_iter()
            .flat_map(|crews| &crews.astray);
        self.tickets.extend(
            astray
                .filter(|own| area.contains(own.1.on_level(0)))
                .map(|own| own.0),
        );
        let mut has_large_crew = false;
        for (_, crew) in board.crews.touching(zone, area) {
            match crew.members.len() > SMALL_CREW {
                true => self
                    .tickets
                    .extend(crew.members.in_area(area).map(|member| member.1)),
                false => self.add_crew(crew),
            }
            has_large_crew |= crew.members.len() > SMALL_CREW;
        }
        if !has_large_crew {
            return;
        }
        let jobs = board.lists(zone).flat_map(|list| list.1.in_area(area));
        self.chores
            .extend(jobs.map(|(_, (id, job))| Chore::Job(id, job)));
        let first = self.gains.len();
        for shelves in items.shelves.zones.get(&zone).into_iter() {
            let supplies = shelves
                .supplies
                .iter()
                .map(|(&(goods, level), sites)| (Some(goods), level, sites));
            let rooms = shelves
                .rooms
                .iter()
                .map(|(room, sites)| (None, Some(room.priority), sites));
            for (goods, level, sites) in supplies.chain(rooms) {
                self.gains.extend(sites.in_area(area).map(|(cell, shelf)| {
                    let amount =
                        goods.map_or(1, |goods| items.free(stow(zone, cell, shelf), goods));
                    Gain {
                        zone,
                        cell,
                        shelf,
                        amount,
                        item: goods.map(|goods| goods.kind),
                        level,
                    }
                }));
            }
        }
        self.gains[first..].sort_by_key(|gain| (gain.cell, gain.shelf, gain.item));
    }
}
