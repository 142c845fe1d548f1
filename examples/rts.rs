//! A small strategy game: two armies, a fog of war, and orders.
//!
//! Drag to select blue units. A right click attack-moves in a line, or focuses on a red unit, or guards a
//! blue one. Hold M to move without fighting, P to patrol, and Shift to queue. H holds and F flees.

use bevy::{color::palettes::css::*, prelude::*};
use bevy_throng::{
    combat::{Blow, Health, Missile, Projectiles, Weapon},
    life::Dead,
    pose::{flat_cell_at, flat_cell_center},
    prelude::*,
    sense::{Fog, FogOfWar, Seen, Sight},
    spatial::{Faction, Nearby},
    unit::{Unit, UnitOrder},
};
use std::time::Duration;

const BLUE_SIDE: Faction = Faction::PLAYERS;
const RED_SIDE: Faction = Faction::MOBS;

#[derive(Resource, Default)]
struct Selection(Vec<Entity>);

/// The square that shows a cell.
#[derive(Component)]
struct Tile(Cell);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugins::default()))
        .init_resource::<Selection>()
        .add_systems(Startup, set_up)
        .add_systems(AfterTick, show_fog)
        .add_systems(Update, (command, draw.after(PoseSystems)))
        .run();
}

fn set_up(mut commands: Commands, mut orders: Orders) -> Result {
    let mut grid = Grid::open(100, 56)?;
    for rock in [Cell::new(50, 12), Cell::new(46, 30), Cell::new(56, 44)] {
        grid.fill(Area::around(rock, 3), Terrain::WALL)?;
    }
    for cell in grid.size().cells() {
        let place = Transform::from_translation(flat_cell_center(cell).extend(-1.0));
        commands.spawn((Tile(cell), Sprite::from_color(BLACK, Vec2::ONE), place));
    }
    commands.spawn((Zone::new(grid), FogOfWar::only([BLUE_SIDE])));
    let lens = OrthographicProjection {
        scale: 0.08,
        ..OrthographicProjection::default_2d()
    };
    commands.spawn((
        Camera2d,
        Projection::from(lens),
        Transform::from_xyz(50.0, -28.0, 0.0),
    ));

    let sword = Weapon::new(Blow::new(12).knocking_back(1), Duration::from_secs(1));
    let arrow = Missile::new(20).accuracy(80);
    let bow = Weapon::new(Blow::new(8), Duration::from_secs(2))
        .reaching(9)
        .shooting(arrow);
    let mut enlist = |faction, colour: Srgba, columns: [u16; 4]| {
        let ranks = columns
            .into_iter()
            .zip([(sword, 0.9), (sword, 0.9), (bow, 0.6), (bow, 0.6)]);
        let posts = ranks.flat_map(|(x, arms)| (16..40).map(move |y| (Cell::new(x, y), arms)));
        Vec::from_iter(posts.map(|(cell, (weapon, size))| {
            let soldier = (
                Unit::default(),
                faction,
                Sight::new(10),
                weapon,
                Health::new(60),
            );
            let looks = (
                Sprite::from_color(colour, Vec2::splat(size)),
                PoseTransform::Flat,
            );
            commands
                .spawn((Agent::at(cell), Solid::default(), soldier, looks))
                .id()
        }))
    };
    enlist(BLUE_SIDE, DODGER_BLUE, [13, 12, 11, 10]);
    let reds = enlist(RED_SIDE, CRIMSON, [86, 87, 88, 89]);
    orders.command(
        reds.clone(),
        UnitOrder::AttackMove(Cell::new(64, 26)).formation(Formation::Box),
    );
    orders.command(reds, UnitOrder::Patrol(Cell::new(14, 28)).queued());
    Ok(())
}

fn command(
    (mouse, keys): (Res<ButtonInput<MouseButton>>, Res<ButtonInput<KeyCode>>),
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    (zone, fog, nearby): (Single<Entity, With<Zone>>, Res<Fog>, Nearby),
    (mut selection, mut corner): (ResMut<Selection>, Local<Cell>),
    mut orders: Orders,
) {
    let point = window
        .cursor_position()
        .and_then(|at| camera.0.viewport_to_world_2d(camera.1, at).ok());
    let Some(cell) = point.and_then(flat_cell_at) else {
        return;
    };
    if mouse.just_pressed(MouseButton::Left) {
        *corner = cell;
    } else if mouse.pressed(MouseButton::Left) {
        let boxed = nearby.in_area(*zone, Area::new(*corner, cell)).into_iter();
        selection.0 = boxed
            .filter(|one| one.faction == BLUE_SIDE)
            .map(|one| one.entity)
            .collect();
    }
    let is_seen = fog.seen(*zone, BLUE_SIDE, cell) == Seen::Now;
    let order = match nearby.within(*zone, cell, 0).pop().filter(|_| is_seen) {
        _ if keys.just_pressed(KeyCode::KeyH) => UnitOrder::Hold,
        _ if keys.just_pressed(KeyCode::KeyF) => UnitOrder::Flee,
        _ if !mouse.just_pressed(MouseButton::Right) => return,
        _ if keys.pressed(KeyCode::KeyM) => UnitOrder::Move(cell),
        _ if keys.pressed(KeyCode::KeyP) => UnitOrder::Patrol(cell),
        Some(one) if one.faction == RED_SIDE => UnitOrder::Attack(one.entity),
        Some(one) => UnitOrder::Guard(one.entity),
        None => UnitOrder::AttackMove(cell),
    };
    let order = order.formation(Formation::Line);
    let is_queued = keys.pressed(KeyCode::ShiftLeft);
    orders.command(
        selection.0.clone(),
        if is_queued { order.queued() } else { order },
    );
}

fn show_fog(
    (zone, zones, fog): (Single<Entity, With<Zone>>, Res<Zones>, Res<Fog>),
    mut tiles: Query<(&Tile, &mut Sprite)>,
    mut units: Query<(&Position, &mut Visibility, Has<Dead>)>,
) {
    let seen = |cell| fog.seen(*zone, BLUE_SIDE, cell);
    for (&Tile(cell), mut sprite) in &mut tiles {
        let is_rock = zones.grid(*zone).and_then(|grid| grid.terrain(cell)) == Some(Terrain::WALL);
        let colour = if is_rock { GRAY } else { DARK_SEA_GREEN };
        sprite.color = match seen(cell) {
            Seen::Now => colour,
            Seen::Before => colour.mix(&BLACK, 0.55),
            Seen::Never => BLACK,
        }
        .into();
    }
    for (position, mut visibility, is_dead) in &mut units {
        let is_shown = !is_dead && seen(position.cell()) == Seen::Now;
        *visibility = if is_shown {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        };
    }
}

fn draw(
    (selection, units): (Res<Selection>, Query<&Transform, Without<Dead>>),
    (projectiles, clock): (Res<Projectiles>, Res<TickClock>),
    mut gizmos: Gizmos,
) {
    for unit in units.iter_many(&selection.0) {
        gizmos.circle_2d(unit.translation.xy(), 0.6, WHITE);
    }
    for arrow in projectiles.iter() {
        let (from, to) = (
            flat_cell_center(arrow.path().0),
            flat_cell_center(arrow.path().1),
        );
        let tip = from.lerp(
            to,
            (clock.tick() - arrow.launched()) as f32 / arrow.ticks() as f32,
        );
        gizmos.line_2d(tip, tip.move_towards(from, 1.0), YELLOW);
    }
}
