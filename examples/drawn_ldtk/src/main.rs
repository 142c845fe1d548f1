//! One LDtk project, drawn by `bevy_ecs_ldtk` and walked by `bevy_throng`. It takes the path of
//! a project with a free or GridVania layout, such as LDtk's `Typical_TopDown_example.ldtk`.

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_throng::{
    pose::flat_cell_center,
    prelude::*,
    zone::{MapWorldAsset, ZoneLevel, ZoneWorld},
};

#[derive(Resource)]
struct ProjectName(String);

fn main() -> Result<AppExit> {
    let path = std::env::args().nth(1).ok_or("name an .ldtk file")?;
    let path = std::fs::canonicalize(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or("name a file")?;
    let assets = AssetPlugin {
        file_path: folder.to_string_lossy().into(),
        ..default()
    };
    Ok(App::new()
        .add_plugins(
            DefaultPlugins
                .set(ImagePlugin::default_nearest())
                .set(assets),
        )
        .add_plugins((LdtkPlugin, ThrongPlugins::default()))
        .insert_resource(LdtkSettings {
            level_spawn_behavior: LevelSpawnBehavior::UseWorldTranslation {
                load_level_neighbors: false,
            },
            ..default()
        })
        .insert_resource(ProjectName(name.to_string_lossy().into()))
        .add_systems(Startup, load)
        .add_systems(Update, (draw_every_level, populate))
        .run())
}

/// Both crates load the same path, and both put the editor's pixel `x, y` at `x, -y`.
fn load(mut commands: Commands, assets: Res<AssetServer>, name: Res<ProjectName>) {
    commands.spawn(Camera2d);
    commands.spawn(LdtkWorldBundle {
        ldtk_handle: assets.load(&name.0).into(),
        ..default()
    });
    commands.spawn((ZoneWorld::flat(assets.load(&name.0)), Visibility::Visible));
}

fn draw_every_level(
    drawn: Single<(&LdtkProjectHandle, &mut LevelSet)>,
    projects: Res<Assets<LdtkProject>>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let (handle, mut shown) = drawn.into_inner();
    let Some(project) = projects.get(handle).filter(|_| shown.iids.is_empty()) else {
        return;
    };
    let mut bounds = IRect::EMPTY;
    for level in project.iter_raw_levels() {
        shown.iids.insert(LevelIid::new(&level.iid));
        let (x, y) = (level.world_x, level.world_y);
        bounds = bounds.union(IRect::new(x, -y, x + level.px_wid, -y - level.px_hei));
    }
    camera.translation = bounds.center().as_vec2().extend(0.0);
}

/// Tints the cells that were read as closed, and puts a wanderer on every twelfth of the others.
fn populate(
    mut commands: Commands,
    levels: Query<(Entity, &ZoneLevel), Added<ZoneLevel>>,
    source: Single<&ZoneWorld>,
    worlds: Res<Assets<MapWorldAsset>>,
) {
    let Some(MapWorldAsset(world)) = worlds.get(&source.handle) else {
        return;
    };
    for (zone, &ZoneLevel(index)) in &levels {
        let map = &world.maps[index];
        commands.entity(zone).insert(Visibility::Visible);
        for (count, cell) in map.grid.size().cells().enumerate() {
            if !map.grid.is_open(MoveClass::WALKER, cell) {
                commands.spawn((
                    Sprite::from_color(Color::srgba(1.0, 0.0, 0.0, 0.15), Vec2::ONE),
                    Transform::from_translation(flat_cell_center(cell).extend(50.0)),
                    ChildOf(zone),
                ));
            } else if count % 12 == 0 {
                let size = Vec2::splat(map.cell_pixels.0 as f32 / 2.0);
                commands.spawn((
                    Agent::at(cell).in_zone(zone),
                    Mind::wander(),
                    PoseTransform::Flat,
                    Sprite::from_color(Color::srgb(1.0, 0.9, 0.2), size),
                    Transform::from_xyz(0.0, 0.0, 51.0),
                ));
            }
        }
    }
}
