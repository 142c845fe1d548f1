//! Items on the ground.

use bevy_ecs::{
    entity_disabling::Disabled, lifecycle::HookContext, prelude::*, world::DeferredWorld,
};
use bevy_platform::collections::HashMap;
use bevy_reflect::Reflect;
use bevy_throng_core::{
    nav::{Area, Cell, MapId},
    spatial::{BlockBits, Blocks},
    state::ModelId,
    zone::Zones,
};

/// An item that looters go for.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::mob::loot"]
#[reflect(Component, Debug)]
#[component(immutable, on_insert = note_change, on_remove = note_change)]
#[require(ModelId)]
#[non_exhaustive]
pub struct Loot {
    /// Its zone.
    pub zone: Entity,
    /// Its cell.
    pub cell: Cell,
}

impl Loot {
    /// An item on this cell of a zone.
    pub fn new(zone: Entity, cell: Cell) -> Self {
        Self { zone, cell }
    }
}

/// A mob has picked up an item. The item has lost its [`Loot`]; the entity is the game's.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Looted {
    /// Who.
    pub mob: Entity,
    /// What.
    pub item: Entity,
}

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub(super) entity: Entity,
    pub(super) id: ModelId,
    pub(super) cell: Cell,
}

#[derive(Resource, Default)]
pub(super) struct LootIndex {
    /// By map id.
    maps: Vec<Option<(Blocks, BlockBits)>>,
    items: HashMap<(MapId, usize), Vec<Item>>,
    pub(super) filed: bevy_ecs::entity::EntityHashMap<(MapId, usize)>,
    pub(super) changed: Vec<Entity>,
    zones_revision: u64,
}

impl LootIndex {
    /// Whether there may be an item in the area.
    #[inline]
    pub(super) fn any_near(&self, map: MapId, area: Area) -> bool {
        let filed = self.maps.get(usize::from(map.0)).and_then(Option::as_ref);
        filed.is_some_and(|(blocks, bits)| bits.any_in(*blocks, area))
    }

    pub(super) fn in_area(&self, map: MapId, area: Area) -> impl Iterator<Item = &Item> {
        let filed = self.maps.get(usize::from(map.0)).into_iter().flatten();
        let blocks = filed.flat_map(move |(blocks, bits)| {
            blocks
                .touched_by(area)
                .filter(|&block| bits.count(block) > 0)
        });
        blocks
            .filter_map(move |block| self.items.get(&(map, block)))
            .flatten()
            .filter(move |item| area.contains(item.cell))
    }

    fn remove(&mut self, entity: Entity) -> Option<()> {
        let key @ (map, block) = self.filed.remove(&entity)?;
        self.maps[usize::from(map.0)].as_mut()?.1.remove(block);
        let items = self.items.get_mut(&key)?;
        items.retain(|item| item.entity != entity);
        items.is_empty().then(|| _ = self.items.remove(&key))
    }

    fn insert(&mut self, zones: &Zones, zone: Entity, item: Item) -> Option<()> {
        let (map, blocks) = (zones.map(zone)?, Blocks::new(zones.grid(zone)?.size()));
        let (slot, block) = (usize::from(map.0), blocks.of(item.cell)?);
        self.maps
            .resize_with(self.maps.len().max(slot + 1), || None);
        self.maps[slot]
            .get_or_insert_with(|| (blocks, BlockBits::default()))
            .1
            .add(blocks, block);
        self.items.entry((map, block)).or_default().push(item);
        self.filed.insert(item.entity, (map, block));
        Some(())
    }
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut index) = world.get_resource_mut::<LootIndex>() {
        index.changed.push(context.entity);
    }
}

pub(super) fn note_switch<E: EntityEvent>(
    event: On<E>,
    items: Query<(), (With<Loot>, Allow<Disabled>)>,
    mut index: ResMut<LootIndex>,
) {
    let entity = event.event_target();
    index
        .changed
        .extend(items.contains(entity).then_some(entity));
}

pub(super) fn file(
    mut index: ResMut<LootIndex>,
    zones: Res<Zones>,
    items: Query<(Entity, &Loot, &ModelId)>,
) {
    let mut changed = std::mem::take(&mut index.changed);
    if index.zones_revision != zones.layout_revision() {
        *index = LootIndex {
            zones_revision: zones.layout_revision(),
            ..LootIndex::default()
        };
        changed = items.iter().map(|(entity, ..)| entity).collect();
    }
    for entity in changed {
        index.remove(entity);
        if let Ok((_, &Loot { zone, cell }, &id)) = items.get(entity) {
            index.insert(&zones, zone, Item { entity, id, cell });
        }
    }
}
