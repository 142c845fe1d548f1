//! 2D sprites driven by the pose, with no crowd renderer.

use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use bevy_throng::{
    nav::GridSize,
    pose::{PoseChanges, flat_cell_center},
    prelude::*,
};

const COLUMNS: u16 = 30;
const ROWS: u16 = 16;
const CELL_PIXELS: f32 = 40.0;

/// Standing, and two steps. It faces right.
const SHEET: [&str; 8] = [
    "..###.....###.....###...",
    "..##o#....##o#....##o#..",
    "..###.....###.....###...",
    ".#####...#####....###...",
    ".#####..#.###.#...####..",
    "..###.....###.....###...",
    "..#.#....#...#.....#....",
    "..#.##..#....##....##...",
];

fn main() -> AppExit {
    let assets = AssetPlugin {
        watch_for_changes_override: Some(false),
        ..default()
    };
    App::new()
        .add_plugins((
            DefaultPlugins
                .set(ImagePlugin::default_nearest())
                .set(assets),
            ThrongPlugins::default(),
        ))
        .add_systems(Startup, spawn_everything)
        .add_systems(Update, pick_frames.after(PoseSystems))
        .run()
}

fn spawn_everything(
    mut commands: Commands,
    mut images: ResMut<Assets<Image>>,
    mut layouts: ResMut<Assets<TextureAtlasLayout>>,
) -> Result {
    commands.spawn(Camera2d);
    let is_wall = |cell: Cell| cell.x % 6 == 3 && cell.y % 5 > 1;
    let size = GridSize::new(COLUMNS.into(), ROWS.into(), 1)?;
    let grid = Grid::from_fn(size, |cell| {
        if is_wall(cell) {
            Terrain::WALL
        } else {
            Terrain::GROUND
        }
    });
    // The zone's scale turns cells into pixels, and its origin is the map's top left corner.
    let corner = vec3(-f32::from(COLUMNS), f32::from(ROWS), 0.0) * CELL_PIXELS / 2.0;
    let placement = Transform::from_translation(corner).with_scale(Vec3::splat(CELL_PIXELS));
    let zone = commands
        .spawn((Zone::new(grid), placement, Visibility::Visible))
        .id();

    let image = images.add(sprite_sheet());
    let atlas = TextureAtlas::from(layouts.add(TextureAtlasLayout::from_grid(
        UVec2::splat(8),
        3,
        1,
        None,
        None,
    )));
    for (n, cell) in size.cells().enumerate() {
        if is_wall(cell) {
            let centre = Transform::from_translation(flat_cell_center(cell).extend(-0.1));
            commands.spawn((
                Sprite::from_color(Color::srgb(0.35, 0.36, 0.42), Vec2::ONE),
                centre,
                ChildOf(zone),
            ));
        } else if n % 7 == 0 {
            let sprite = Sprite {
                color: Color::hsl((n * 11 % 360) as f32, 0.7, 0.65),
                custom_size: Some(Vec2::splat(0.8 * CELL_PIXELS)),
                ..Sprite::from_atlas_image(image.clone(), atlas.clone())
            };
            commands.spawn((
                Agent::at(cell).in_zone(zone),
                Mind::wander(),
                PoseTransform::Flat,
                sprite,
            ));
        }
    }
    Ok(())
}

/// The plugin has already moved each `Transform`.
fn pick_frames(
    mut sprites: Query<(&Pose, &mut Sprite)>,
    changes: Res<PoseChanges>,
    time: Res<Time>,
) {
    let mut changed = sprites.iter_many_mut(changes.iter());
    while let Some((pose, mut sprite)) = changed.fetch_next() {
        sprite.flip_x = pose.yaw() < 0.0;
        let step = (time.elapsed_secs() * pose.speed() * 2.5) as usize % 2;
        if let Some(atlas) = &mut sprite.texture_atlas {
            atlas.index = if pose.clip() == Clip::WALK {
                1 + step
            } else {
                0
            };
        }
    }
}

fn sprite_sheet() -> Image {
    let pixels = SHEET
        .iter()
        .flat_map(|row| row.chars())
        .flat_map(|mark| match mark {
            '#' => [255; 4],
            'o' => [0, 0, 0, 255],
            _ => [0; 4],
        });
    let size = Extent3d {
        width: 24,
        height: 8,
        ..default()
    };
    Image::new(
        size,
        TextureDimension::D2,
        pixels.collect(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::all(),
    )
}
