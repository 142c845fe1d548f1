//! Finding room for a stack, or making it by putting two others together.

use super::{
    ItemKind, Stow,
    errand::{Errand, Purpose},
    names::tag,
    offers::break_if,
    reach::Reach,
    shelves::{Level, RoomKind, Shelf, stow},
    stack::Lot,
    view::{Applicant, BoardView},
};
use bevy_ecs::prelude::*;
use bevy_throng_core::nav::{Cell, SiteSearcher, Sites};
use smallvec::SmallVec;
use std::cmp::Reverse;

/// So many of the nearest cells that are part full are looked at, to empty one.
const MOST_MERGED: usize = 32;

impl<'a> BoardView<'a, '_, '_> {
    fn rooms_for(
        &self,
        own: &Applicant,
        zone: Entity,
        kind: ItemKind,
        above: Level,
    ) -> impl Iterator<Item = (RoomKind, &'a Sites<Shelf>)> + use<'a> {
        let rooms = self.items.shelves.rooms(zone, own.faction, above);
        rooms.filter(move |room| room.0.begun.is_none_or(|begun| begun == kind))
    }

    fn takes(
        &self,
        own: &Applicant,
        reach: &Reach,
        (cell, shelf): (Cell, Shelf),
        kind: ItemKind,
    ) -> bool {
        let view = reach.view;
        (shelf.is_some() || view.grid().is_open(view.class().with_side(1), cell))
            && self.items.room(stow(reach.zone, cell, shelf), kind) > 0
            && self.may_visit(own, reach, (cell, shelf), kind)
    }

    /// Whether there is room above a level, or some could be made.
    pub(super) fn can_store(&self, own: &Applicant, kind: ItemKind, above: Level) -> bool {
        let has_room = own.reaches.iter().any(|reach| {
            let query = reach.query.tagged(tag(kind.name(), 0));
            let takes = |cell, shelf| break_if(self.takes(own, reach, (cell, shelf), kind));
            self.rooms_for(own, reach.zone, kind, above)
                .any(|(_, rooms)| rooms.in_reach(query, takes).is_some())
        });
        has_room || self.merge_for(own, kind, above).is_some()
    }

    /// Room for up to so many in the best storage above a level, the nearest to a cell.
    fn find_room(
        &self,
        own: &Applicant,
        lot: Lot,
        (near, above): ((Entity, Cell), Level),
        searcher: &mut SiteSearcher,
    ) -> Option<Lot> {
        let (kind, mut best) = (lot.goods.kind, None::<((Reverse<i8>, u64, Shelf, Cell), _)>);
        for (way, reach, query) in own.seen_from(near) {
            let takes = |cell, shelf| self.takes(own, reach, (cell, shelf), kind);
            for (room, sites) in self.rooms_for(own, reach.zone, kind, above) {
                let most = match best {
                    Some(((priority, ..), _)) if priority.0 > room.priority => break,
                    Some(((priority, cost, ..), _)) if priority.0 == room.priority => {
                        cost.saturating_sub(way)
                    }
                    _ => u64::MAX,
                };
                if let Some(found) = searcher.nearest(
                    sites,
                    query.tagged(tag(kind.name(), 0)).at_most(most),
                    takes,
                ) && let rank = (
                    Reverse(room.priority),
                    way + found.cost,
                    found.key,
                    found.cell,
                ) && best.is_none_or(|(known, _)| rank < known)
                {
                    best = Some((rank, (reach, query, room)));
                }
            }
        }
        let ((.., shelf, mut cell), (reach, query, room)) = best?;
        // A stockpile's begun stacks are filled before another cell is given to their kind.
        let begun = RoomKind {
            begun: Some(kind),
            ..room
        };
        if shelf.is_none()
            && room != begun
            && let Some(sites) = self.items.shelves.zones.get(&reach.zone)?.rooms.get(&begun)
        {
            let query = query.within(
                self.items
                    .shelves
                    .storage(Stow::Cell(reach.zone, cell))?
                    .area,
            );
            let found = searcher.nearest(sites, query, |cell, shelf| {
                self.takes(own, reach, (cell, shelf), kind)
            });
            cell = found.map_or(cell, |found| found.cell);
        }
        Some(self.room_in(stow(reach.zone, cell, shelf), lot))
    }

    fn room_in(&self, stow: Stow, Lot { goods, amount, .. }: Lot) -> Lot {
        let amount = amount.min(self.items.room(stow, goods.kind));
        Lot {
            stow,
            goods: self.items.as_stored(stow, goods),
            amount,
        }
    }

    /// A haul that helps to empty a cell which would take this kind. Items only go to a larger stack,
    /// so none go to and fro.
    fn merge_for(&self, own: &Applicant, wanted: ItemKind, above: Level) -> Option<Errand> {
        own.reaches.iter().find_map(|reach| {
            let mut rooms = self.items.shelves.rooms(reach.zone, own.faction, above);
            rooms.find_map(|(room, sites)| {
                let kind = room
                    .begun
                    .filter(|&kind| kind != wanted && sites.len() > 1)?;
                let mut cells = SmallVec::<[_; 8]>::new();
                sites.in_reach(reach.query, |cell, shelf| {
                    if self.takes(own, reach, (cell, shelf), kind) {
                        let stacks = self.items.at(Stow::Cell(reach.zone, cell)).iter();
                        cells.push((
                            stacks
                                .map(|stack| {
                                    u64::from(stack.amount - stack.reserved)
                                        + u64::from(stack.incoming)
                                })
                                .sum::<u64>(),
                            cell,
                        ));
                    }
                    break_if(cells.len() == MOST_MERGED)
                });
                cells.sort_unstable();
                let stows = cells.iter().map(|own| Stow::Cell(reach.zone, own.1));
                stows.clone().enumerate().find_map(|(place, from)| {
                    let larger = stows.clone().skip(place + 1);
                    let room: u64 = larger
                        .clone()
                        .map(|to| u64::from(self.items.room(to, kind)))
                        .sum();
                    let lot = self.items.usable(from, kind, own.faction).next()?;
                    let usable: u64 = self
                        .items
                        .usable(from, kind, own.faction)
                        .map(|lot| u64::from(lot.amount))
                        .sum();
                    let empties = usable == cells[place].0
                        && usable <= room
                        && self.items.shelves.storage(from)?.accepts(wanted);
                    let amount = lot.amount.min(own.worker.carries.max(1));
                    let to = larger.last().filter(|_| empties)?;
                    Some(haul(lot, self.room_in(to, Lot { amount, ..lot })))
                })
            })
        })
    }

    pub(super) fn plan_haul(
        &self,
        own: &Applicant,
        (zone, cell, shelf): (Entity, Cell, Shelf),
        kind: ItemKind,
        searcher: &mut SiteSearcher,
    ) -> Option<Errand> {
        self.items
            .usable(stow(zone, cell, shelf), kind, own.faction)
            .find_map(|lot| {
                let (amount, level) = (
                    lot.amount.min(own.worker.carries.max(1)),
                    self.items.shelves.level(lot.stow, lot.goods),
                );
                let room =
                    self.find_room(own, Lot { amount, ..lot }, ((zone, cell), level), searcher);
                room.map(|room| haul(lot, room))
                    .or_else(|| self.merge_for(own, kind, level))
            })
    }

    /// Storing what it has been left with.
    pub(super) fn plan_unloading(
        &self,
        own: &Applicant,
        searcher: &mut SiteSearcher,
    ) -> Option<Errand> {
        let arms = Stow::Carried(own.agent);
        let mut lots = self
            .items
            .at(arms)
            .iter()
            .flat_map(|stack| self.items.usable(arms, stack.kind, own.faction));
        lots.find_map(|lot| {
            Some(haul(
                lot,
                self.find_room(own, lot, ((own.zone, own.cell), None), searcher)?,
            ))
        })
    }
}

fn haul(from: Lot, room: Lot) -> Errand {
    let amount = room.amount;
    Errand::new(
        Purpose::Store(room),
        [Lot { amount, ..from }].into(),
        u32::MAX,
    )
}
