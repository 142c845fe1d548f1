//! Which mobs think hard.

use super::MobSettings;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Position,
    nav::{Area, Cell, Maps, Spot},
    spatial::{BlockBits, Blocks, Provokes},
    zone::Zones,
};
use serde::{Deserialize, Serialize};

/// Which mobs think hard, every 100 ms. The others think lazily, once a second: they neither
/// search nor attack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ThinkMode {
    /// Every mob of a zone that has a player.
    #[default]
    Zone,
    /// The mobs near a player.
    Near,
}

/// An agent that keeps mobs awake, and provokes them.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_throng::mob::wakefulness"]
#[reflect(Component)]
#[require(Provokes)]
pub struct Player;

/// On a zone: all its mobs think hard, for a game without players.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_throng::mob::wakefulness"]
#[reflect(Component)]
pub struct AlwaysAwake;

#[derive(Default)]
#[repr(u8)]
enum MapWakefulness {
    #[default]
    Asleep,
    Awake,
    /// The blocks that are near a player, and for each of them those players.
    Near(Blocks, BlockBits, Vec<(usize, Cell)>),
}

#[derive(Resource, Default)]
pub(super) struct Wakefulness {
    /// By map id.
    maps: Vec<MapWakefulness>,
    /// Those of them that the last survey changed.
    stirred: Vec<usize>,
    range: u16,
}

impl Wakefulness {
    #[inline(always)]
    pub(super) fn is_awake(&self, Spot { map, cell }: Spot) -> bool {
        match self.maps.get(usize::from(map.0)) {
            None | Some(MapWakefulness::Asleep) => false,
            Some(MapWakefulness::Awake) => true,
            Some(MapWakefulness::Near(blocks, bits, players)) => {
                let near = blocks.of(cell).filter(|&block| bits.count(block) > 0);
                near.is_some_and(|block| self.is_near_any(players, block, cell))
            }
        }
    }

    #[inline(never)]
    fn is_near_any(&self, players: &[(usize, Cell)], block: usize, cell: Cell) -> bool {
        let from_here = players[players.partition_point(|entry| entry.0 < block)..].iter();
        let mut here = from_here.take_while(|entry| entry.0 == block);
        here.any(|(_, player)| player.distance(cell) <= self.range)
    }
}

pub(super) fn survey(
    mut wakefulness: ResMut<Wakefulness>,
    players: Query<&Position, With<Player>>,
    always: Query<Entity, (With<AlwaysAwake>, Allow<Disabled>)>,
    (zones, settings): (Res<Zones>, Res<MobSettings>),
) {
    let _span = tracing::info_span!("wakefulness").entered();
    let Wakefulness {
        maps,
        stirred,
        range,
    } = &mut *wakefulness;
    *range = settings.near_range;
    for map in stirred.drain(..) {
        let state = &mut maps[map];
        match state {
            // Emptied and not dropped, so that the cost does not grow with the map.
            MapWakefulness::Near(_, bits, near) => {
                near.drain(..).for_each(|(block, _)| bits.remove(block))
            }
            _ => *state = MapWakefulness::Asleep,
        }
    }
    let always = always.iter().filter_map(|zone| zones.map(zone));
    let visited = players.iter().map(|player| player.spot().map);
    let woken = visited
        .chain(always.clone())
        .filter(|&map| zones.zone(map).is_some());
    stirred.extend(woken.map(|map| usize::from(map.0)));
    stirred.sort_unstable();
    stirred.dedup();
    let needed = stirred.last().map_or(0, |last| last + 1);
    maps.resize_with(maps.len().max(needed), Default::default);
    for Spot { map, cell } in players.iter().map(|player| player.spot()) {
        let (Some(state), Some(grid)) = (maps.get_mut(usize::from(map.0)), zones.atlas().grid(map))
        else {
            continue;
        };
        let blocks = Blocks::of_grid(grid);
        match state {
            _ if settings.think == ThinkMode::Zone => *state = MapWakefulness::Awake,
            MapWakefulness::Near(known, ..) if *known == blocks => {}
            _ => *state = MapWakefulness::Near(blocks, BlockBits::default(), Vec::new()),
        }
        if let MapWakefulness::Near(_, bits, near) = state {
            for block in blocks.touched_by(Area::around(cell, *range)) {
                bits.add(blocks, block);
                near.push((block, cell));
            }
        }
    }
    for &map in stirred.iter() {
        if let MapWakefulness::Near(.., near) = &mut maps[map] {
            near.sort_unstable();
        }
    }
    always.for_each(|map| maps[usize::from(map.0)] = MapWakefulness::Awake);
}
