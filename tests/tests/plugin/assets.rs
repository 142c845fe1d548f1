//! Maps, domains, species and spawn areas as assets that load and reload.

use crate::{domains::DOMAIN, kit::*};
use bevy_asset::{AssetLoader, LoadContext, LoadState, LoadedUntypedAsset, io::Reader, prelude::*};
use bevy_reflect::TypePath;
use bevy_throng::{
    mob::{Mob, SpawnsRefused, SpeciesList, ZoneSpawns},
    nav::formats::MapSettings,
    plan::{Domain, DomainRefused},
    zone::{MapWorldAsset, ZoneLevel, ZoneWorld},
};
use bevy_transform::prelude::Transform;

const ROOMS: &str = include_str!("../../samples/rooms.ldtk");
const LAYERS: &str = include_str!("../../samples/layers.tmx");

struct Folder {
    sim: Sim,
    folder: tempfile::TempDir,
}

impl Folder {
    fn new() -> Self {
        Self::after(|_| {})
    }

    /// With something added before the plugin.
    fn after(add: impl FnOnce(&mut App)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file_path = folder.path().to_str().unwrap().into();
        let mut app = App::new();
        app.add_plugins(AssetPlugin {
            file_path,
            watch_for_changes_override: Some(false),
            ..Default::default()
        });
        add(&mut app);
        let mut sim = Sim::with(app, Grid::open(9, 9).unwrap(), ThrongSettings::default());
        add_chop(&mut sim);
        Self { sim, folder }
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn load<A: Asset>(&mut self, name: &'static str, text: &str) -> Handle<A> {
        self.write(name, text);
        self.sim.world().resource::<AssetServer>().load(name)
    }

    /// What the file watcher does.
    fn rewrite(&mut self, name: &'static str, text: &str) {
        self.write(name, text);
        self.sim.world().resource::<AssetServer>().reload(name);
    }

    fn until(&mut self, mut holds: impl FnMut(&mut Sim) -> bool) {
        for _ in 0..20_000 {
            self.sim.app.update();
            self.sim.run(1);
            if holds(&mut self.sim) {
                return;
            }
            std::thread::sleep(secs(0.002));
        }
        panic!("it never came to hold");
    }
}

fn width(sim: &mut Sim, zone: Entity) -> Option<u16> {
    sim.world()
        .resource::<Zones>()
        .grid(zone)
        .map(|grid| grid.size().width())
}

#[test]
fn agents_wait_for_their_map_and_a_reload_replaces_it() {
    let mut files = Folder::new();
    let map = files.load("town.txt", "....");
    let zone = files.sim.world().spawn(ZoneMap(map.clone())).id();
    let agent = files
        .sim
        .world()
        .spawn(Agent::at(at(0, 0)).in_zone(zone))
        .id();
    files.sim.start(agent, GoTo::new(at(3, 0)));
    files.until(|sim| sim.cell(agent) == at(3, 0));
    files.rewrite("town.txt", "...#.");
    files.until(|sim| width(sim, zone) == Some(5));
    assert_ne!(files.sim.cell(agent), at(3, 0));
    files.rewrite("town.txt", "..\n?");
    files.until(|sim| {
        matches!(
            sim.world().resource::<AssetServer>().load_state(&map),
            LoadState::Failed(_)
        )
    });
    assert_eq!(width(&mut files.sim, zone), Some(5));
}

#[test]
fn a_tiled_map_fetches_its_tileset() {
    let mut files = Folder::new();
    let tile = r#"<tile id="0"><properties><property name="walkable" type="bool" value="false"/></properties></tile>"#;
    files.write("set.tsx", &format!(r#"<tileset name="t" tilewidth="8" tileheight="8" tilecount="1" columns="0">{tile}</tileset>"#));
    let map = files.load("a.tmx", r#"<map version="1.10" orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
        <tileset firstgid="1" source="set.tsx"/><layer id="1" name="a" width="2" height="1"><data encoding="csv">0,1</data></layer></map>"#);
    let zone = files.sim.world().spawn(ZoneMap(map)).id();
    files.until(|sim| width(sim, zone).is_some());
    assert_eq!(
        files
            .sim
            .world()
            .resource::<Zones>()
            .grid(zone)
            .unwrap()
            .terrains(),
        [Terrain::GROUND, Terrain::WALL]
    );
}

#[derive(Asset, TypePath)]
struct Picture;

/// The loader of a crate that draws maps.
#[derive(TypePath)]
struct Painter;

impl AssetLoader for Painter {
    type Asset = Picture;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        _: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<Picture> {
        Ok(Picture)
    }

    fn extensions(&self) -> &[&str] {
        &["tmx", "ldtk"]
    }
}

#[test]
fn another_crate_keeps_its_untyped_loads_of_the_files_that_we_load_too() {
    let add = |app: &mut App| _ = app.init_asset::<Picture>().register_asset_loader(Painter);
    let mut ours_first = Folder::new();
    add(&mut ours_first.sim.app);
    for mut files in [ours_first, Folder::after(add)] {
        let map = files.load::<MapAsset>("a.tmx", LAYERS).untyped();
        let world = files.load::<MapWorldAsset>("a.ldtk", ROOMS).untyped();
        let server = files.sim.world().resource::<AssetServer>().clone();
        files.until(|_| server.is_loaded(&map) && server.is_loaded(&world));
        for name in ["a.tmx", "a.ldtk"] {
            let any = server.load_builder().load_untyped(name);
            files.until(|_| server.is_loaded(&any));
            let loaded = files.sim.world().resource::<Assets<LoadedUntypedAsset>>();
            let handle = loaded.get(&any).unwrap().handle.clone();
            assert!(handle.try_typed::<Picture>().is_ok(), "{name}");
        }
    }
}

#[test]
fn load_settings_say_what_counts_and_a_meta_file_without_any_still_loads() {
    let mut files = Folder::new();
    files.write("a.ldtk", ROOMS);
    let server = files.sim.world().resource::<AssetServer>().clone();
    let settings = |all: &mut MapSettings| _ = all.level("Cellar").value("walls", "mud").no_walls();
    let map = server.load_builder().with_settings(settings).load("a.ldtk");
    let zone = files.sim.world().spawn(ZoneMap(map)).id();
    files.until(|sim| width(sim, zone) == Some(3));
    let grid = files.sim.world().resource::<Zones>().grid(zone).unwrap();
    assert_eq!(grid.terrain(at(0, 1)), Some(Terrain::MUD));

    let load = r#"Load(loader: "bevy_throng::zone::asset::MapLoader", settings: ())"#;
    files.write(
        "b.txt.meta",
        &format!(r#"(meta_format_version: "1.0", asset: {load})"#),
    );
    let map = files.load::<MapAsset>("b.txt", "..");
    files.until(|_| server.is_loaded(&map));
}

#[test]
fn the_levels_of_a_world_become_joined_zones_that_follow_their_file() {
    let mut files = Folder::new();
    let world = ZoneWorld::flat(files.load("a.ldtk", ROOMS));
    let world = files.sim.world().spawn(world).id();
    let levels = |sim: &mut Sim| {
        let mut levels = sim.read(|all: Query<(&ZoneLevel, Entity)>| {
            Vec::from_iter(all.iter().map(|(at, zone)| (at.0, zone)))
        });
        levels.sort();
        Vec::from_iter(levels.into_iter().map(|(_, zone)| zone))
    };
    files.until(|sim| levels(sim).len() == 2);
    let [hall, cellar] = levels(&mut files.sim)[..] else {
        panic!()
    };
    assert_eq!(width(&mut files.sim, cellar), Some(3));
    let place = files.sim.world().get::<Transform>(cellar).unwrap();
    assert_eq!(
        (place.translation.to_array(), place.scale.x),
        ([32.0, -8.0, 0.0], 8.0)
    );
    let agent = Agent::at(at(0, 1)).in_zone(hall);
    let agent = files.sim.world().spawn(agent).id();
    let trip = files
        .sim
        .start(agent, GoTo::new(Target::InZone(cellar, at(2, 1))));
    assert_eq!(files.sim.finish(trip), Ok(()));

    let portals = |sim: &mut Sim| {
        sim.world()
            .resource::<Zones>()
            .grid(hall)
            .unwrap()
            .portals()
            .count()
    };
    files.rewrite("a.ldtk", &ROOMS.replace("\"worldX\": 32", "\"worldX\": 40"));
    files.until(|sim| portals(sim) == 0);
    assert_eq!(files.sim.position(agent).zone(), cellar);
    files.rewrite("a.ldtk", &ROOMS.replace("Cellar", "Vault"));
    files.until(|sim| portals(sim) == 1);
    let now = levels(&mut files.sim);
    assert!(now.len() == 2 && now[0] == hall && now[1] != cellar);
    files.sim.world().despawn(world);
    files.until(|sim| sim.zones().len() == 1);
}

fn tmx(layer: &str, tiles: &str) -> String {
    format!(
        "<map width='2' height='1' tilewidth='8' tileheight='8'><tileset firstgid='1' source='gone.tsx'/>\
         <layer name='{layer}' width='2' height='1'><data encoding='csv'>{tiles}</data></layer></map>"
    )
}

fn rocks_are_walls(all: &mut MapSettings) {
    all.layer("Rocks", "wall").ignore_tilesets();
}

#[test]
fn a_save_keeps_the_settings_that_its_map_was_loaded_with() {
    let mut game = Folder::new();
    game.write("a.tmx", &tmx("Rocks", "0,1"));
    let server = game.sim.world().resource::<AssetServer>().clone();
    let map = server
        .load_builder()
        .with_settings(rocks_are_walls)
        .load("a.tmx");
    let zone = game.sim.world().spawn(ZoneMap(map)).id();
    game.until(|sim| width(sim, zone).is_some());

    let (mut later, save) = (Folder::new(), game.sim.save());
    later.write("a.tmx", &tmx("Rocks", "0,1"));
    later.sim.load(&save);
    assert!(later.sim.save().as_bytes() == save.as_bytes());
    later.until(|sim| !sim.world().resource::<Assets<MapAsset>>().is_empty());
    later.rewrite("a.tmx", &tmx("Rocks", "1,0"));
    let zone = later.sim.zones()[1];
    later.until(|sim| {
        let grid = sim.world().resource::<Zones>().grid(zone).unwrap();
        grid.terrains() == [Terrain::WALL, Terrain::GROUND]
    });
}

#[test]
fn a_tiled_world_finds_its_maps_and_its_zones_are_its_levels_again_after_a_load() {
    const WORLD: &str = r#"{"patterns": [{"regexp": "([0-9])_([0-9]).tmx", "multiplierX": 16}]}"#;
    let folder = || {
        let files = Folder::new();
        files.write("a.world", WORLD);
        files.write("0_0.tmx", &tmx("Rocks", "1,0"));
        files.write("1_0.tmx", &tmx("Rocks", "0,1"));
        files
    };
    // Of each level: its index, how many portals it has, and where its world lies.
    let levels = |sim: &mut Sim| {
        let mut levels = sim.read(
            |all: Query<(Entity, &ZoneLevel, &ChildOf)>,
             worlds: Query<&Transform, With<ZoneWorld>>,
             zones: Res<Zones>| {
                Vec::from_iter(all.iter().map(|(zone, level, world)| {
                    let portals = zones.grid(zone).unwrap().portals().count();
                    (
                        level.0,
                        portals,
                        worlds.get(world.parent()).unwrap().translation.x as i32,
                    )
                }))
            },
        );
        levels.sort();
        levels
    };
    let mut game = folder();
    let server = game.sim.world().resource::<AssetServer>().clone();
    let world = server
        .load_builder()
        .with_settings(rocks_are_walls)
        .load("a.world");
    game.sim
        .world()
        .spawn((ZoneWorld::flat(world), Transform::from_xyz(5.0, 0.0, 0.0)));
    game.until(|sim| levels(sim).len() == 2);
    let save = game.sim.save();
    // It is never changed, since it stands for what games have stored.
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/levels.save");
    if !std::path::Path::new(stored).exists() {
        save.write(stored).unwrap();
    }
    let stored = Save::read(stored).unwrap();
    for (mut files, save) in [(game, &save), (folder(), &save), (folder(), &stored)] {
        files.sim.load(save);
        assert_eq!(levels(&mut files.sim), [(0, 1, 5), (1, 1, 5)]);
        files.until(|sim| !sim.world().resource::<Assets<MapWorldAsset>>().is_empty());
        let zones = files.sim.zones();
        files.rewrite("a.world", &WORLD.replace("16", "24"));
        files.until(|sim| levels(sim) == [(0, 0, 5), (1, 0, 5)]);
        assert_eq!(files.sim.zones(), zones);
        assert_eq!(
            files
                .sim
                .read(|worlds: Query<&ZoneWorld>| worlds.iter().count()),
            1
        );
    }
}

#[test]
fn a_domain_reloads_with_its_facts_and_a_failed_reload_keeps_the_old() {
    let mut files = Folder::new();
    files.sim.listen::<DomainRefused>();
    let _domain = files.load::<Domain>("a.domain.ron", DOMAIN);
    let agent = files.sim.spawn(at(0, 0), Mind::new("woodcutter"));
    let logs = move |sim: &mut Sim| {
        sim.read(move |minds: Minds| minds.get(agent, Fact::<i32>::new("logs")))
            .unwrap_or(0)
    };
    files.until(|sim| logs(sim) > 5);
    files.rewrite("a.domain.ron", &DOMAIN.replace("Call(\"fell", "Call(\"fel"));
    files.until(|sim| !sim.heard::<DomainRefused>().is_empty());
    let before = logs(&mut files.sim);
    files.until(|sim| logs(sim) > before);
    files.rewrite(
        "a.domain.ron",
        &DOMAIN.replace("\"logs\", 1", "\"logs\", 1000000"),
    );
    files.until(|sim| logs(sim) > 1_000_000 + before);
}

#[test]
fn species_and_spawn_areas_reload_and_an_area_without_room_is_refused() {
    let mut files = Folder::new();
    files.sim.listen::<SpawnsRefused>();
    let areas = |count, corner| {
        format!(
            "(areas: [\n(species: \"wolf\", count: {count}, from: ({corner}, 0), to: ({corner}, 8)),\n])"
        )
    };
    let (spawns, zone) = (files.load("a.spawns.ron", &areas(3, 0)), files.sim.zone);
    let _species =
        files.load::<SpeciesList>("a.species.ron", r#"(species: [(name: "wolf", speed: 1)])"#);
    files
        .sim
        .world()
        .entity_mut(zone)
        .insert(ZoneSpawns(spawns));
    let speeds = |sim: &mut Sim| {
        sim.read(|mobs: Query<&bevy_throng::movement::Motion, With<Mob>>| {
            mobs.iter()
                .map(|mob| mob.speed().walk())
                .collect::<Vec<_>>()
        })
    };
    files.until(|sim| speeds(sim) == [1.0; 3]);
    files.rewrite("a.species.ron", r#"(species: [(name: "wolf", speed: 4)])"#);
    files.rewrite("a.spawns.ron", &areas(5, 2));
    files.until(|sim| speeds(sim) == [4.0; 5]);
    files.rewrite("a.spawns.ron", &areas(1, 50));
    files.until(|sim| !sim.heard::<SpawnsRefused>().is_empty());
    let message = files.sim.heard::<SpawnsRefused>()[0].1.error.to_string();
    assert_eq!(
        message,
        "a.spawns.ron:2: the spawn area from 50,0 to 50,8 has no open cell"
    );
    assert_eq!(speeds(&mut files.sim).len(), 5);
}

#[test]
fn a_loaded_zone_keeps_its_edits_until_its_file_changes_and_a_waiting_one_gets_its_map() {
    let mut game = Folder::new();
    let map = ZoneMap(game.load("a.txt", "...\n...\n"));
    let zone = game.sim.world().spawn(map).id();
    let waiting = game.sim.save();
    game.until(|sim| sim.zones().len() == 2);
    game.sim
        .order(|orders| orders.edit(zone, MapEdit::Set(at(1, 1), Terrain::MUD)));
    let edited = game.sim.save();
    let terrain = |sim: &mut Sim| {
        let zone = *sim.zones().get(1)?;
        sim.world()
            .resource::<Zones>()
            .grid(zone)?
            .terrain(at(1, 1))
    };

    let mut later = Folder::new();
    later.write("a.txt", "...\n...\n");
    later.sim.load(&edited);
    let mut ticks_since_it_loaded = 0;
    later.until(|sim| {
        ticks_since_it_loaded += sim
            .world()
            .resource::<Assets<bevy_throng::zone::MapAsset>>()
            .len();
        ticks_since_it_loaded > 3
    });
    assert_eq!(terrain(&mut later.sim), Some(Terrain::MUD));
    later.rewrite("a.txt", "...\n.#.\n");
    later.until(|sim| terrain(sim) == Some(Terrain::WALL));
    later.sim.load(&waiting);
    assert_eq!(terrain(&mut later.sim), None);
    later.until(|sim| terrain(sim) == Some(Terrain::WALL));
}

#[test]
fn zones_that_a_checkpoint_brings_back_still_follow_their_files() {
    let mut files = Folder::new();
    let (map, rooms) = (
        ZoneMap(files.load("town.txt", "....")),
        ZoneWorld::flat(files.load("a.ldtk", ROOMS)),
    );
    let (town, world) = (
        files.sim.world().spawn(map).id(),
        files.sim.world().spawn(rooms).id(),
    );
    files.until(|sim| {
        sim.zones()
            .into_iter()
            .filter_map(|zone| width(sim, zone))
            .count()
            == 4
    });
    let cellar = files.sim.world().get::<Children>(world).unwrap()[1];
    let before = bevy_throng::save::Checkpoint::take(files.sim.world()).unwrap();
    assert!(files.sim.world().despawn(town) && files.sim.world().despawn(cellar));
    files.sim.run(1);
    let successors = before.restore(files.sim.world()).unwrap().successors;
    let [town, cellar] =
        [town, cellar].map(|old| successors.iter().find(|pair| pair.0 == old).unwrap().1);
    files.rewrite("town.txt", ".....");
    files.rewrite("a.ldtk", &ROOMS.replace("\"worldX\": 32", "\"worldX\": 40"));
    files.until(|sim| {
        let place = sim
            .world()
            .get::<Transform>(cellar)
            .map(|own| own.translation.x);
        width(sim, town) == Some(5) && place == Some(40.0)
    });
    assert_eq!(files.sim.zones().len(), 4);
}
