//! Where free items lie and where storage has room, for searches.

use super::{
    ItemKind, Stack, Storage, Stow,
    names::tag,
    stack::{Goods, is_open_to},
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use bevy_throng_core::{
    nav::{Cell, Sites},
    spatial::Faction,
    state::ModelId,
};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A container, or `None` for the ground of a site's cell.
pub(super) type Shelf = Option<(ModelId, Entity)>;
/// The priority of the storage that an item is in, or `None` if it does not belong there.
pub(super) type Level = Option<i8>;

pub(super) fn stow(zone: Entity, cell: Cell, shelf: Shelf) -> Stow {
    shelf.map_or(Stow::Cell(zone, cell), |(_, container)| Stow::In(container))
}

#[derive(Clone, PartialEq)]
pub(super) struct StorageEntry {
    pub(super) id: ModelId,
    pub(super) storage: Storage,
    pub(super) is_frozen: bool,
}

/// What the places of one list of room have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RoomKind {
    pub(super) priority: i8,
    pub(super) owner: Option<Faction>,
    /// The only kind that a stockpile's cell takes, since it has some.
    pub(super) begun: Option<ItemKind>,
}

#[derive(Default)]
pub(super) struct ZoneShelves {
    pub(super) supplies: BTreeMap<(Goods, Level), Sites<Shelf>>,
    /// Tagged with the kinds that they would take.
    pub(super) rooms: BTreeMap<RoomKind, Sites<Shelf>>,
}

/// So many more items are free, or so much more room.
#[derive(Clone, Copy)]
pub(super) struct Gain {
    pub(super) zone: Entity,
    pub(super) cell: Cell,
    pub(super) shelf: Shelf,
    pub(super) amount: u32,
    /// `None` for room.
    pub(super) item: Option<ItemKind>,
    pub(super) level: Level,
}

#[derive(Default)]
pub(super) struct Shelves {
    pub(super) storages: EntityHashMap<StorageEntry>,
    /// The stockpiles on each cell, oldest first.
    pub(super) floors: HashMap<(Entity, Cell), SmallVec<[(ModelId, Entity); 1]>>,
    pub(super) zones: EntityHashMap<ZoneShelves>,
    /// Zones that have got their first item or lost their `Zone`, and so may not exist.
    pub(super) unverified: Vec<Entity>,
    pub(super) gains: Vec<Gain>,
}

/// How one stow is listed.
pub(super) struct ShelfEntry {
    pub(super) zone: Entity,
    pub(super) cell: Cell,
    pub(super) shelf: Shelf,
    pub(super) supplies: SmallVec<[(Goods, Level, u32); 2]>,
    /// With tags and an amount.
    pub(super) room: Option<(RoomKind, u64, u32)>,
}

/// Where a stow is, and the storage in force there.
#[derive(Clone, Copy)]
pub(super) struct ShelfPlace<'a>((Entity, Cell, Shelf), Option<&'a Storage>);

impl ShelfPlace<'_> {
    pub(super) fn entry(self, stacks: &[Stack]) -> ShelfEntry {
        let Self((zone, cell, shelf), storage) = self;
        let free = stacks
            .iter()
            .filter(|stack| stack.free() > 0 && (shelf.is_none() || storage.is_some()));
        let supplies = free
            .map(|stack| (stack.goods(), level(storage, stack.goods()), stack.free()))
            .collect();
        let room = storage.map(|storage| {
            let (priority, owner) = (storage.priority, storage.owner);
            let begun = stacks
                .first()
                .filter(|_| !storage.is_container)
                .map(|stack| stack.kind);
            let (tags, spare) = match begun {
                Some(kind) => (tag(kind.name(), 0), storage.room(stacks, kind)),
                None => (storage.tags(), storage.spare(stacks)),
            };
            (
                RoomKind {
                    priority,
                    owner,
                    begun,
                },
                tags,
                spare,
            )
        });
        ShelfEntry {
            zone,
            cell,
            shelf,
            supplies,
            room: room.filter(|room| room.2 > 0),
        }
    }
}

impl Storage {
    pub(super) fn room(&self, stacks: &[Stack], kind: ItemKind) -> u32 {
        let fits = self.accepts(kind)
            && (self.is_container || stacks.iter().all(|stack| stack.kind == kind));
        self.spare(stacks) * u32::from(fits)
    }

    fn spare(&self, stacks: &[Stack]) -> u32 {
        stacks.iter().fold(self.capacity, |left, stack| {
            left.saturating_sub(stack.amount)
                .saturating_sub(stack.incoming)
        })
    }

    pub(super) fn stows(&self, entity: Entity) -> impl Iterator<Item = Stow> + use<> {
        let (zone, is_container) = (self.zone, self.is_container);
        self.area.cells().map(move |cell| {
            if is_container {
                Stow::In(entity)
            } else {
                Stow::Cell(zone, cell)
            }
        })
    }
}

impl Shelves {
    /// The storage in force there.
    #[inline]
    pub(super) fn storage(&self, stow: Stow) -> Option<&Storage> {
        let entity = match stow {
            Stow::Cell(zone, cell) => self.floors.get(&(zone, cell))?.last()?.1,
            Stow::In(entity) => entity,
            Stow::Carried(_) => return None,
        };
        let listed = self
            .storages
            .get(&entity)
            .filter(|listed| !listed.is_frozen)?;
        (listed.storage.is_container == matches!(stow, Stow::In(_))).then_some(&listed.storage)
    }

    /// Where one must go for what is on the ground or in a container.
    #[inline]
    pub(super) fn locate(&self, stow: Stow) -> Option<(Entity, Cell, Shelf)> {
        match stow {
            Stow::Cell(zone, cell) => Some((zone, cell, None)),
            Stow::In(entity) => {
                let StorageEntry { id, storage, .. } = self.storages.get(&entity)?;
                storage.is_container.then_some((
                    storage.zone,
                    storage.area.min,
                    Some((*id, entity)),
                ))
            }
            Stow::Carried(_) => None,
        }
    }

    pub(super) fn level(&self, stow: Stow, goods: Goods) -> Level {
        level(self.storage(stow), goods)
    }

    pub(super) fn listing(&self, stow: Stow) -> Option<ShelfPlace<'_>> {
        Some(ShelfPlace(self.locate(stow)?, self.storage(stow)))
    }

    pub(super) fn entry(&self, stow: Stow, stacks: &[Stack]) -> Option<ShelfEntry> {
        Some(self.listing(stow)?.entry(stacks))
    }

    /// Both are of one place.
    pub(super) fn refile(&mut self, before: Option<ShelfEntry>, after: Option<ShelfEntry>) {
        let Some(&ShelfEntry {
            zone, cell, shelf, ..
        }) = before.as_ref().or(after.as_ref())
        else {
            return;
        };
        let [(had, old_room), (has, new_room)] = [before, after].map(|entry| {
            entry
                .map(|entry| (entry.supplies, entry.room))
                .unwrap_or_default()
        });
        let listed = self.zones.entry(zone).or_insert_with(|| {
            self.unverified.push(zone);
            ZoneShelves::default()
        });
        let mut gain = |item, level, amount| {
            self.gains.extend((amount > 0).then_some(Gain {
                zone,
                cell,
                shelf,
                amount,
                item,
                level,
            }));
        };
        for &(goods, level, _) in had
            .iter()
            .filter(|old| !has.iter().any(|new| (new.0, new.1) == (old.0, old.1)))
        {
            unlist(&mut listed.supplies, &(goods, level), [cell], shelf);
        }
        for &(goods, level, free) in &has {
            let old = had
                .iter()
                .find(|old| (old.0, old.1) == (goods, level))
                .map_or(0, |old| old.2);
            if old == 0 {
                listed
                    .supplies
                    .entry((goods, level))
                    .or_default()
                    .insert(cell, shelf);
            }
            gain(Some(goods.kind), level, free.saturating_sub(old));
        }
        let is_same =
            old_room.map(|room| (room.0, room.1)) == new_room.map(|room| (room.0, room.1));
        if let Some((kind, ..)) = old_room.filter(|_| !is_same) {
            unlist(&mut listed.rooms, &kind, [cell], shelf);
        }
        if let Some((kind, tags, spare)) = new_room {
            if !is_same {
                listed
                    .rooms
                    .entry(kind)
                    .or_default()
                    .insert_tagged(cell, shelf, tags);
            }
            let took_as_much = |old: &(RoomKind, u64, u32)| {
                let begun = old.0.begun.or(kind.begun);
                RoomKind { begun, ..old.0 } == kind && old.1 & tags == tags
            };
            let old = old_room.filter(took_as_much).map_or(0, |old| old.2);
            gain(None, Some(kind.priority), spare.saturating_sub(old));
        }
    }

    /// The lists of a kind's free stacks.
    pub(super) fn supplies(
        &self,
        zone: Entity,
        kind: ItemKind,
    ) -> impl Iterator<Item = (Goods, &Sites<Shelf>)> + use<'_> {
        let lists = self.zones.get(&zone).into_iter();
        let lists = lists.flat_map(move |own| own.supplies.range((Goods::new(kind, None), None)..));
        lists.map_while(move |(&(goods, _), sites)| (goods.kind == kind).then_some((goods, sites)))
    }

    /// The lists of the room above a level that a faction may use, the highest first.
    pub(super) fn rooms(
        &self,
        zone: Entity,
        faction: Option<Faction>,
        above: Level,
    ) -> impl Iterator<Item = (RoomKind, &Sites<Shelf>)> + use<'_> {
        let rooms = self
            .zones
            .get(&zone)
            .into_iter()
            .flat_map(|own| own.rooms.iter().rev());
        let rooms = rooms.map_while(move |(&kind, sites)| {
            (Some(kind.priority) > above).then_some((kind, sites))
        });
        rooms.filter(move |room| is_open_to(room.0.owner, faction))
    }
}

fn level(storage: Option<&Storage>, goods: Goods) -> Level {
    let fits =
        |storage: &&Storage| storage.accepts(goods.kind) && is_open_to(storage.owner, goods.owner);
    storage.filter(fits).map(|storage| storage.priority)
}

/// Takes a site out, and with the last its list.
pub(super) fn unlist<L: Ord, K: Copy + Ord>(
    lists: &mut BTreeMap<L, Sites<K>>,
    list: &L,
    cells: impl IntoIterator<Item = Cell>,
    key: K,
) {
    let Some(sites) = lists.get_mut(list) else {
        return;
    };
    cells
        .into_iter()
        .for_each(|cell| _ = sites.remove(cell, key));
    if sites.is_empty() {
        lists.remove(list);
    }
}
