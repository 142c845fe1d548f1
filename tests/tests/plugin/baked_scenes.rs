//! Levels that are baked from the meshes of entities.

use crate::{heights::cell_at, kit::*};
use bevy_asset::prelude::*;
use bevy_math::{Vec3, primitives::Cuboid};
use bevy_mesh::{Mesh, Mesh3d};
use bevy_throng_bake::*;
use bevy_transform::prelude::*;

fn game() -> Sim {
    let mut app = App::new();
    let assets = AssetPlugin {
        watch_for_changes_override: Some(false),
        ..Default::default()
    };
    app.add_plugins((assets, TransformPlugin))
        .init_asset::<Mesh>();
    let mut sim = Sim::with(app, Grid::open(1, 1).unwrap(), ThrongSettings::default());
    let zone = sim.zone;
    sim.app.add_plugins(BakePlugin).world_mut().despawn(zone);
    sim
}

fn block(sim: &mut Sim, size: [f32; 3], center: [f32; 3], more: impl Bundle) -> Entity {
    let mesh = sim
        .world()
        .add_asset::<Mesh>(Cuboid::from_size(size.into()));
    let transform = Transform::from_translation(center.into());
    sim.world().spawn((Mesh3d(mesh), transform, more)).id()
}

/// Waits for the next bake, and applies it.
fn baked(sim: &mut Sim) -> Result<MapEdit, String> {
    for _ in 0..60_000 {
        sim.app.update();
        let message = sim.world().resource_mut::<Messages<Baked>>().drain().next();
        if let Some(Baked { zone, edit, .. }) = message {
            sim.zone = zone;
            sim.run(1);
            sim.app.update();
            return edit.map_err(|error| error.to_string());
        }
        std::thread::sleep(secs(0.001));
    }
    panic!("nothing was baked");
}

#[test]
fn a_marked_scene_becomes_a_zone_and_follows_its_meshes() {
    let mut sim = game();
    let far = Transform::from_xyz(3_000.0, 50.0, 0.0);
    let level = ChildOf(sim.world().spawn((LevelGeometry::default(), far)).id());
    block(
        &mut sim,
        [24.0, 1.0, 12.0],
        [0.0, -0.5, 0.0],
        (level.clone(), Name::new("Road")),
    );
    block(&mut sim, [9e4; 3], [0.0; 3], (level.clone(), NotBaked));
    let wall = block(&mut sim, [1.0, 3.0, 12.0], [0.0, 1.5, 0.0], level.clone());
    assert!(matches!(baked(&mut sim), Ok(MapEdit::Rebake { .. })));

    let [west, east] = [-9.0, 9.0].map(|x| cell_at(&mut sim, far.translation + Vec3::X * x));
    let (zone, agent) = (sim.zone, sim.spawn(west, ()));
    assert_eq!(
        sim.world()
            .resource::<Zones>()
            .grid(zone)
            .unwrap()
            .terrain(west),
        Some(Terrain::ROAD)
    );
    let arrives = |sim: &mut Sim, goal| {
        let order = sim.start(agent, GoTo::new(goal).running());
        sim.finish(order).is_ok()
    };
    assert!(!arrives(&mut sim, east));
    sim.world()
        .get_mut::<Transform>(wall)
        .unwrap()
        .translation
        .x = 11.0;
    assert!(matches!(baked(&mut sim), Ok(MapEdit::Patch(_))) && arrives(&mut sim, east));

    let gate = block(&mut sim, [1.0, 3.0, 12.0], [0.0, 1.5, 0.0], level.clone());
    assert!(baked(&mut sim).is_ok() && !arrives(&mut sim, west));
    block(
        &mut sim,
        [1.0; 3],
        [f32::NAN; 3],
        (level, Name::new("Crate")),
    );
    assert!(baked(&mut sim).unwrap_err().contains("`Crate`"));
    sim.world().despawn(gate);
    assert!(baked(&mut sim).is_ok() && arrives(&mut sim, west));
    assert_goes_on_alike(&mut sim, game(), 3);
}

#[test]
fn a_saved_wall_outlasts_a_load_among_meshes_that_have_moved() {
    let mut sim = game();
    let level = ChildOf(sim.world().spawn(LevelGeometry::default()).id());
    block(&mut sim, [24.0, 1.0, 12.0], [0.0, -0.5, 0.0], level.clone());
    let bridge = block(&mut sim, [2.0, 3.0, 2.0], [6.0, 1.5, 0.0], level);
    baked(&mut sim).unwrap();
    let door = cell_at(&mut sim, Vec3::new(-6.0, 0.0, 0.0));
    sim.edit(MapEdit::Set(door, Terrain::WALL));
    sim.run(1);
    let save = sim.save();
    sim.world()
        .get_mut::<Transform>(bridge)
        .unwrap()
        .translation
        .x = 9.0;
    baked(&mut sim).unwrap();
    sim.load(&save);
    assert!(matches!(baked(&mut sim), Ok(MapEdit::Rebake { .. })));
    let grid = sim.app.world().resource::<Zones>().grid(sim.zone).unwrap();
    assert_eq!(grid.terrain(door), Some(Terrain::WALL));
}
