//! Files that release 0.3 wrote or read, in `tests/format_3`. They are never changed.

use crate::{
    format_1::{assert_reads_as, assert_replay_plays},
    kit::*,
};
use bevy_throng::{
    combat::Health,
    job::{Items, Job, Stow},
    sense::{Fog, Seen},
    spatial::Faction,
    unit::{Unit, UnitOrder},
};
use std::path::PathBuf;
use throng_scenes::{SceneConfig, load_scene};

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "format_3", name]
        .iter()
        .collect()
}

fn describe_ground(zones: Res<Zones>, fog: Res<Fog>) -> Vec<String> {
    let mut lines = Vec::new();
    for (zone, grid) in zones.iter() {
        if let Some(heights) = grid.heights() {
            let footings = grid.size().cells().map(|cell| heights.footing(cell));
            let numbers =
                footings.flat_map(|own| [own.height, own.headroom.into(), own.effort.into()]);
            let bytes = Vec::from_iter(numbers.flat_map(i32::to_le_bytes));
            let (sum, space) = (xxhash_rust::xxh3::xxh3_64(&bytes), heights.space());
            lines.push(format!(
                "heights {sum:x}, cells of {} from {:?}",
                space.cell_size, space.origin
            ));
            let links = grid.link_kinds();
            lines.extend(links.map(|(from, to, kind)| format!("{kind:?} from {from} to {to}")));
        }
        if let Some(view) = fog.view(zone, Faction::PLAYERS) {
            let known = grid
                .size()
                .cells()
                .filter(|&cell| view.seen(cell) != Seen::Never);
            lines.push(format!("{} cells explored", known.count()));
        }
    }
    lines
}

fn describe_fighters(agents: Agents, fighters: Query<(&Health, Option<&Unit>)>) -> Vec<String> {
    let id = |entity| agents.get(entity).map(|agent| agent.id.0);
    let word = |order| match order {
        UnitOrder::Guard(other) => format!("Guard({:?})", id(other)),
        UnitOrder::Attack(other) => format!("Attack({:?})", id(other)),
        order => format!("{order:?}"),
    };
    let lines = agents.iter().filter_map(|agent| {
        let (health, unit) = fighters.get(agent.entity).ok()?;
        let orders = Vec::from_iter(unit.into_iter().flat_map(Unit::orders).map(word));
        Some(format!(
            "fighter {}: {} of {}, [{}]",
            agent.id,
            health.now,
            health.max,
            orders.join(", ")
        ))
    });
    lines.collect()
}

fn describe_work(items: Res<Items>, jobs: Query<&Job>) -> Vec<String> {
    let stacks = items.iter().map(|(stow, stack)| {
        let place = match stow {
            Stow::Cell(_, cell) => format!("on {cell}"),
            Stow::Carried(_) => "carried".into(),
            _ => "delivered".into(),
        };
        format!(
            "{} {} {place}, {} reserved",
            stack.amount, stack.kind, stack.reserved
        )
    });
    let jobs = jobs.iter().map(|job| {
        format!(
            "job {} at {:?}",
            job.kind,
            job.cell().map(|(_, cell)| cell.to_string())
        )
    });
    let mut lines = Vec::from_iter(stacks.chain(jobs));
    lines.sort();
    lines
}

#[test]
fn the_saves_of_every_scene_and_of_a_baked_file_open() {
    for name in [
        "wander", "village", "dungeon", "colony", "siege", "hills", "terrace",
    ] {
        let (mut sim, save) = (Sim::empty(), path(name).with_extension("save"));
        load_scene(sim.world(), &save).unwrap();
        let lines = [
            sim.read(describe_ground),
            sim.read(describe_fighters),
            sim.read(describe_work),
        ];
        let more = String::from_iter(lines.concat().iter().flat_map(|line| [line, "\n"]));
        assert_reads_as(&mut sim, save.with_extension("txt"), &more);
    }
}

/// A change to what the model does fails this test until the version has been raised.
#[test]
fn the_replays_play_to_their_end_and_the_same_within_their_version() {
    ["siege.replay", "colony.replay", "hills.replay"]
        .map(path)
        .into_iter()
        .for_each(assert_replay_plays);
}

#[test]
fn a_scene_file_bakes_its_level_by_its_settings() {
    let scene = SceneConfig::resolve(path("terrace.scene.ron").to_str().unwrap()).unwrap();
    let kept = std::fs::read_to_string(path("terrace.txt")).unwrap();
    let mut sim = Sim::scene(&scene);
    sim.run(1);
    let ground = sim.read(describe_ground);
    assert!(ground[0].contains("cells of 0.5") && ground.iter().any(|line| line.contains("Drop")));
    assert!(kept.ends_with(&(ground.join("\n") + "\n")));
}
