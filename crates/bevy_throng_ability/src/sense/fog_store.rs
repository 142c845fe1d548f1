//! The store of the fog. What is seen now is worked out again from where the viewers stood.

use super::{
    Fog, FogOfWar,
    fog::ZoneFog,
    fog_sheet::Sheet,
    fog_upkeep::{Outlook, Post},
    shadows::Walls,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    brain::Turn,
    ensure,
    spatial::Faction,
    state::{Apply, Capture, Incoming, LoadError, Rows, Store},
    zone::Zones,
};

/// Version 1: a faction, a bit for each cell that it has explored, and the posts of its viewers in order. Each
/// word holds 64 cells of a row, and the words go down the map, then across it, and then up its levels.
type SheetRecord = (Faction, Vec<u64>, Vec<Post>);

pub(super) struct FogStore;

impl Fog {
    fn posts(&self, zone: Entity, faction: Faction) -> Vec<Post> {
        let posts = self
            .viewers
            .all
            .iter()
            .filter_map(|viewer| viewer.counted.post);
        let mut posts = Vec::from_iter(
            posts
                .filter(|own| (own.0, own.1) == (zone, faction))
                .map(|own| own.2),
        );
        posts.sort_unstable();
        posts
    }
}

impl Store for FogStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Rows<(FogOfWar, Vec<SheetRecord>)>;

    fn name() -> String {
        "fog".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let fog = capture.world.resource::<Fog>();
        capture.rows(|_, zone, setting: &FogOfWar| {
            let sheets = fog.zones.get(&zone).into_iter().flat_map(|own| &own.sheets);
            let sheets = sheets.map(|sheet| {
                (
                    sheet.faction,
                    sheet.explored(),
                    fog.posts(zone, sheet.faction),
                )
            });
            (setting.clone(), sheets.collect())
        })
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            if restore.is_whole() {
                *restore.world.resource_mut() = Fog::default();
            }
            let settings = Vec::from_iter(
                record
                    .iter()
                    .map(|(zone, (setting, _))| (*zone, setting.clone())),
            );
            restore.attach(settings, |_, setting| setting);
            restore.finally(|restore| {
                for (zone, (setting, sheets)) in record {
                    let zone = restore.entity(zone);
                    let Some(walls) = restore.world.resource::<Zones>().grid(zone).map(Walls::of)
                    else {
                        continue;
                    };
                    let own = ZoneFog {
                        setting,
                        walls,
                        sheets: Vec::new(),
                    };
                    restore.world.resource_scope(|world, mut fog: Mut<Fog>| {
                        install((&mut fog, world.resource()), zone, own, sheets);
                    });
                }
            });
        }))
    }

    fn bytes(world: &World) -> usize {
        let fog = world.resource::<Fog>();

        let zones = fog
            .zones
            .values()
            .map(|own| own.walls.bytes() + own.sheets.iter().map(Sheet::bytes).sum::<usize>());
        zones.sum::<usize>() + fog.viewers.bytes()
    }

    fn check(world: &mut World) -> Result<(), String> {
        let (fog, mut outlook) = (world.resource::<Fog>(), Outlook::default());
        for (&zone, own) in &fog.zones {
            let walls = world.resource::<Zones>().grid(zone).map(Walls::of);
            ensure!(
                walls.as_ref() == Some(&own.walls),
                "the walls differ from the map"
            );
            for sheet in &own.sheets {
                let mut afresh = Sheet::new(sheet.faction, own.walls.size);
                for post in fog.posts(zone, sheet.faction) {
                    outlook.look(
                        Some((zone, sheet.faction, post)),
                        (&fog.zones, world.resource()),
                    );
                    outlook.views().for_each(|view| afresh.count(view, true));
                }
                ensure!(
                    afresh.has_counts_of(sheet),
                    "what is seen differs from a recount"
                );
            }
        }
        Ok(())
    }
}

fn install(
    (fog, maps): (&mut Fog, &Zones),
    zone: Entity,
    mut own: ZoneFog,
    sheets: Vec<SheetRecord>,
) {
    let mut posts = Vec::new();
    for (faction, explored, own_posts) in sheets {
        // One that does not fit the map could make a small save ask for much memory.
        if explored.len() == Sheet::runs_of(own.walls.size) {
            own.sheet(faction).set_explored(explored);
            posts.extend(own_posts.into_iter().map(|post| (zone, faction, post)));
        }
    }
    fog.zones.insert(zone, own);
    posts.into_iter().for_each(|post| fog.add_view(post, maps));
    fog.viewers.lacks_some = true;
}
