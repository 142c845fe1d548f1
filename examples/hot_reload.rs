//! A map and a domain as assets. Edit the files in `examples/assets` while this runs.

use bevy::prelude::*;
use bevy_throng::prelude::*;

const PIXELS_PER_CELL: f32 = 40.0;

/// The domain is there for as long as its handle is.
#[derive(Resource)]
struct Behaviour(#[expect(dead_code, reason = "it is only kept alive")] Handle<Domain>);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugins::default()))
        .add_systems(Startup, set_up)
        .add_systems(Update, draw.after(PoseSystems))
        .run();
}

fn set_up(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((Camera2d, Transform::from_xyz(400.0, -200.0, 0.0)));
    commands.insert_resource(Behaviour(assets.load("pacer.domain.ron")));
    let zone = commands.spawn(ZoneMap(assets.load("yard.txt"))).id();
    for _ in 0..12 {
        let agent = Agent::at(Cell::new(2, 2)).in_zone(zone);
        commands.spawn((agent, Mind::new("pacer"), Pose::default()));
    }
}

fn draw(mut gizmos: Gizmos, zones: Res<Zones>, poses: Query<&Pose>) {
    let on_screen = |at: Vec3| Vec2::new(at.x, -at.z) * PIXELS_PER_CELL;
    for (_, grid) in zones.iter() {
        for wall in grid
            .size()
            .cells()
            .filter(|&cell| !grid.is_open(MoveClass::WALKER, cell))
        {
            let centre = on_screen(bevy_throng::pose::cell_center(wall, 0.0));
            gizmos.rect_2d(centre, Vec2::splat(PIXELS_PER_CELL), Color::WHITE);
        }
    }
    for pose in &poses {
        gizmos.circle_2d(
            on_screen(pose.translation()),
            12.0,
            Color::srgb(1.0, 0.7, 0.2),
        );
    }
}
