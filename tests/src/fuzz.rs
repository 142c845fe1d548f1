//! The bodies of the fuzz targets, which the property tests run too. Each takes any bytes, and
//! panics only on a bug. A zero byte parts the files of a reader that takes two.

use crate::{Sim, ascii, at};
use bevy_ecs::prelude::*;
use bevy_throng::{
    mob::{Player, SpawnArea, SpawnList},
    nav::{
        Route, RouteQuery, Searcher,
        formats::{FileError, MapSettings, parse_scenario},
    },
    prelude::*,
};
use serde::{Deserialize, de::DeserializeOwned};
use std::{cell::RefCell, path::Path, thread::LocalKey};
use throng_scenes::{SceneConfig, ScenesPlugin, start_scene};
use throng_text::{decode_text, ron_text::parse_ron};

/// Reads a map in each format, and crosses it if it is small.
pub fn map(bytes: &[u8]) {
    let (first, second) = two_files(bytes);
    let open = |_: &Path| Ok(second.to_vec());
    let list = |_: &Path| Ok(vec!["plot_1_2.tmx".into()]);
    for (name, bytes) in [
        ("a.map", bytes),
        ("a.txt", bytes),
        ("a.png", bytes),
        ("a.tmx", first),
        ("a.world", first),
        ("a.ldtk", first),
    ] {
        // So that a map whose walls were damaged is still crossed.
        let reader = MapReader::default().with_settings(MapSettings::default().no_walls().clone());
        let world = reader.parse_world_in_folder(Path::new(name), bytes, &open, &list);
        let Some(world) = accepted(world) else {
            continue;
        };
        let mut ends = world.crossings.iter().flat_map(|&(from, to)| [from, to]);
        assert!(ends.all(|end| {
            world.maps[usize::from(end.map.0)]
                .grid
                .size()
                .contains(end.cell)
        }));
        assert_eq!(world.layout().len(), world.maps.len());
        for map in world.maps {
            let (grid, mut marked) = (map.grid, map.markers.iter().flat_map(|one| &one.cells));
            assert!(marked.all(|&cell| grid.size().contains(cell)));
            assert_eq!(grid.terrains().len(), grid.size().cell_count());
            if grid.size().cell_count() <= 4_096 {
                let is_open = |cell: &Cell| grid.is_open(MoveClass::WALKER, *cell);
                let open = || grid.size().cells().filter(is_open);
                if let Some((from, to)) = open().next().zip(open().last()) {
                    route(&grid, from, to);
                }
            }
        }
    }
}

/// Reads a scenario, and runs its queries on a small map that they may well miss.
pub fn scen(bytes: &[u8]) {
    if let Some(rows) = accepted(parse_scenario(bytes).map_err(|error| error.in_file("a.scen"))) {
        let grid = yard();
        assert!(rows.is_sorted_by(|a, b| a.line < b.line));
        for row in rows {
            assert!(row.length.is_finite() && row.length >= 0.0);
            route(&grid, row.from, row.to);
        }
    }
}

/// Reads a scene file, and runs a small version of it.
pub fn scene(bytes: &[u8]) {
    let Some(mut config) = accepted(SceneConfig::from_ron("a.ron", bytes)) else {
        return;
    };
    // The map would be a file of the machine's.
    config.map = None;
    config.agents %= 32;
    config.players = config.players.map(|players| players % 8);
    thread_local!(static KEPT: Kept = const { RefCell::new(None) });
    with_sim(&KEPT, |sim| {
        start_scene(sim.world(), &config).unwrap();
        sim.hurry(3);
    });
}

/// Reads species and then spawn areas, and lets the mobs meet a player.
pub fn species(bytes: &[u8]) {
    #[derive(Deserialize)]
    #[serde(rename = "SpawnList")]
    struct Areas {
        areas: Vec<SpawnArea>,
    }
    let (species, spawns) = two_files(bytes);
    let is_small = peek(spawns).is_some_and(|Areas { areas }| {
        areas.iter().map(|area| u64::from(area.count)).sum::<u64>() <= 32
    });
    let species = accepted(SpeciesList::from_ron("a.ron", species));
    let spawns = accepted(SpawnList::from_ron("a.ron", spawns)).filter(|_| is_small);
    let Some(species) = species else { return };
    thread_local!(static KEPT: Kept = const { RefCell::new(None) });
    with_sim(&KEPT, |sim| {
        if accepted(sim.app.add_species(species).map(drop)).is_some()
            && let Some(spawns) = spawns
        {
            let zone = sim.zone;
            sim.order(|orders| orders.set_spawns(zone, spawns));
            sim.spawn(at(1, 1), Player);
            sim.hurry(6);
            let mut mobs = sim.world().query_filtered::<Entity, With<Mob>>();
            if let Some(mob) = mobs.iter(sim.world()).next() {
                sim.order(|orders| orders.kill(mob));
            }
            sim.hurry(3);
            sim.order(|orders| orders.set_spawns(zone, SpawnList::new([])));
        }
    });
}

/// Compiles a domain against the village's actions, and has a mind run and explain it.
pub fn domain(bytes: &[u8]) {
    #[derive(Deserialize)]
    #[serde(rename = "Domain")]
    struct Named {
        name: String,
    }
    let Some(domain) = accepted(Domain::from_ron("a.ron", bytes)) else {
        return;
    };
    thread_local!(static KEPT: Kept = const { RefCell::new(None) });
    with_sim(&KEPT, |sim| {
        if accepted(sim.app.add_domain(domain).map(drop)).is_some()
            && let Some(Named { name }) = peek(bytes)
        {
            let agent = sim.spawn(at(1, 1), Mind::new(&name));
            sim.hurry(6);
            let explains = |In(agent), minds: Minds| minds.explain(agent).is_some();
            assert!(sim.world().run_system_cached_with(explains, agent).unwrap());
        }
    });
}

/// The value, or `None` after checking that the error is one short line that names a file.
fn accepted<T>(result: Result<T, FileError>) -> Option<T> {
    let check = |error: &FileError| {
        let message = error.to_string();
        let is_one_line = message.len() < 8_000 && !message.contains(char::is_control);
        assert!(error.path.is_some() && is_one_line, "{message}");
    };
    result.inspect_err(check).ok()
}

fn two_files(bytes: &[u8]) -> (&[u8], &[u8]) {
    let mut files = bytes.splitn(2, |&byte| byte == 0);
    (files.next().unwrap_or(&[]), files.next().unwrap_or(&[]))
}

/// Reads fields that the plugin's own types keep private.
fn peek<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    parse_ron(&decode_text(bytes).ok()?).ok()
}

fn yard() -> Grid {
    ascii("......#.\n..#...#.\n..#,,.##\n..==....\n~~......\n....T...")
}

/// A route exists exactly where the regions say so, and ends at the goal.
fn route(grid: &Grid, from: Cell, to: Cell) {
    let mut route = Route::default();
    let found = Searcher::default().find(grid, &RouteQuery::new(from, to), &mut route);
    let view = grid.view(MoveClass::WALKER).unwrap();
    if view.region(from).is_some() {
        assert_eq!(found.is_ok(), view.region(from) == view.region(to));
    }
    if found.is_ok() {
        assert_eq!(route.spots(from).last().map_or(from, |end| end.cell), to);
    }
}

/// A world, and how often it has been used.
type Kept = RefCell<Option<(Sim, u32)>>;

/// Lends a world without agents. Making one takes longer than many inputs, so it serves 200.
fn with_sim(kept: &'static LocalKey<Kept>, body: impl FnOnce(&mut Sim)) {
    let (mut sim, uses) = kept.take().unwrap_or_else(|| {
        let mut sim = Sim::new(yard());
        sim.app.add_plugins(ScenesPlugin);
        throng_scenes::finish_headless(&mut sim.app);
        (sim, 0)
    });
    body(&mut sim);
    let mut agents = sim.world().query_filtered::<Entity, With<Agent>>();
    for agent in agents.iter(sim.world()).collect::<Vec<_>>() {
        sim.world().despawn(agent);
    }
    kept.set((uses < 200).then_some((sim, uses + 1)));
}
