//! Sprites, at one world unit per cell. Saves hold no looks, so all follow from the model.

use bevy::{camera::ScalingMode, color::palettes::tailwind::*, prelude::*};
use bevy_throng::{pose::flat_cell_center, prelude::*};

use crate::{
    guard::{CLUE, Guard, QUARRY},
    thief::{Thief, noise_range},
};

pub fn plugin(app: &mut App) {
    app.add_observer(dress_agent)
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn(Camera2d);
        })
        .add_systems(
            Update,
            (draw_map, colour_guards, draw_noise.after(PoseSystems)),
        );
}

/// An observer dresses spawned and loaded agents alike. Guards get their colour from their mood.
fn dress_agent(added: On<Add, Agent>, mut commands: Commands) {
    commands.entity(added.entity).insert((
        Sprite::from_color(GREEN_400, Vec2::splat(0.7)),
        Transform::from_xyz(0.0, 0.0, 1.0),
        PoseTransform::Flat,
    ));
}

#[derive(Component)]
struct Tile;

fn draw_map(
    mut changes: MessageReader<MapChanged>,
    zones: Res<Zones>,
    old_tiles: Query<Entity, With<Tile>>,
    camera: Single<(&mut Transform, &mut Projection)>,
    mut commands: Commands,
) {
    let Some(grid) = changes
        .read()
        .last()
        .and_then(|change| zones.grid(change.zone))
    else {
        return;
    };
    for tile in &old_tiles {
        commands.entity(tile).despawn();
    }
    for (cell, &terrain) in grid.size().cells().zip(grid.terrains()) {
        let colour = match terrain {
            Terrain::WALL => STONE_500,
            Terrain::FLOOR => STONE_800,
            Terrain::DOOR => AMBER_800,
            Terrain::WATER => SKY_900,
            _ => SLATE_900,
        };
        let transform = Transform::from_translation(flat_cell_center(cell).extend(0.0));
        commands.spawn((Tile, Sprite::from_color(colour, Vec2::ONE), transform));
    }

    let min_width = f32::from(grid.size().width());
    let min_height = f32::from(grid.size().height());
    let (mut transform, mut projection) = camera.into_inner();
    transform.translation = Vec3::new(min_width, -min_height, 0.0) / 2.0;
    *projection = Projection::Orthographic(OrthographicProjection {
        scaling_mode: ScalingMode::AutoMin {
            min_width,
            min_height,
        },
        ..OrthographicProjection::default_2d()
    });
}

fn colour_guards(mut guards: Query<(Entity, &mut Sprite), With<Guard>>, minds: Minds) {
    for (guard, mut sprite) in &mut guards {
        let colour = match (minds.get(guard, QUARRY), minds.get(guard, CLUE)) {
            (Some(Some(_)), _) => RED_500,
            (_, Some(Some(_))) => YELLOW_400,
            _ => BLUE_400,
        };
        sprite.color = colour.into();
    }
}

fn draw_noise(thief: Single<(&Motion, &Pose, &Transform), With<Thief>>, mut gizmos: Gizmos) {
    let (motion, pose, transform) = *thief;
    if pose.speed() > 0.0 {
        gizmos.circle_2d(
            transform.translation.xy(),
            noise_range(motion).into(),
            GREEN_700,
        );
    }
}
