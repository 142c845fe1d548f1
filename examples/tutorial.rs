//! The game of `docs/tutorial.md`: keep the wolves from the sheep.

use bevy::{camera::ScalingMode, color::palettes::tailwind::*, prelude::*};
use bevy_throng::{
    mob::{Attacked, Player, SpawnArea, SpawnList},
    pose::{flat_cell_at, flat_cell_center},
    prelude::*,
    spatial::{Faction, Nearby, Provokes},
};

fn main() -> Result {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugins::default()))
        .add_domain(sheep())?
        .add_species(wolves())?
        .add_observer(dress)
        .add_systems(Startup, lay_out_meadow)
        .add_systems(Update, (steer_dog, whistle, show_score))
        .add_systems(ThrongTick, bite.in_set(ThrongSystems::FirstStep))
        .run();
    Ok(())
}

const PEN: Cell = Cell::new(11, 18);

fn lay_out_meadow(mut commands: Commands, mut orders: Orders) -> Result {
    let mut grid = Grid::open(64, 36)?;
    for cell in Area::around(PEN, 9).cells() {
        if cell.distance(PEN) == 9 && cell.y.abs_diff(PEN.y) > 2 {
            grid.set_terrain(cell, Terrain::WALL)?;
            let place = Transform::from_translation(flat_cell_center(cell).extend(0.0));
            commands.spawn((Sprite::from_color(AMBER_800, Vec2::ONE), place));
        }
    }
    let zone = commands.spawn(Zone::new(grid)).id();

    commands.spawn((Agent::at(Cell::new(24, 30)), Player));
    for cell in Area::new(Cell::new(31, 13), Cell::new(45, 22)).cells() {
        let mind = Mind::new("sheep").with(HOME, Some(Target::Cell(PEN)));
        commands.spawn((Agent::at(cell), mind, Solid::default(), Provokes));
    }
    let forest = Area::new(Cell::new(60, 0), Cell::new(63, 35));
    orders.set_spawns(zone, SpawnList::new([SpawnArea::new("wolf", 5, forest)]));

    let mut lens = OrthographicProjection::default_2d();
    lens.scaling_mode = ScalingMode::AutoMin {
        min_width: 64.0,
        min_height: 36.0,
    };
    commands.spawn((
        Camera2d,
        Projection::from(lens),
        Transform::from_xyz(32.0, -18.0, 0.0),
    ));
    commands.insert_resource(ClearColor(GREEN_800.into()));
    Ok(())
}

fn dress(added: On<Add, Agent>, kinds: Query<(Has<Player>, Has<Mind>)>, mut commands: Commands) {
    let colour = match kinds.get(added.entity) {
        Ok((true, _)) => SKY_400,
        Ok((_, true)) => STONE_100,
        _ => RED_500,
    };
    let sprite = Sprite::from_color(colour, Vec2::splat(0.7));
    commands
        .entity(added.entity)
        .insert((sprite, PoseTransform::Flat));
}

const WHISTLE: Fact<bool> = Fact::new("whistle");
const HOME: Fact<Option<Target>> = Fact::new("home");

fn sheep() -> Domain {
    let run_home = Method::new("run home")
        .during(WHISTLE.is_true())
        .then(Step::go_to(HOME.aim_near(7)).running())
        .then(Step::wait(5, 10));
    let graze = Method::new("graze")
        .then(Step::go_to(Aim::random(4)))
        .then(Step::wait(1, 4));
    let live = Compound::ordered("live").method(run_home).method(graze);
    Domain::new("sheep")
        .fact(HOME)
        .zone_bool(WHISTLE)
        .task(live)
}

fn whistle(keys: Res<ButtonInput<KeyCode>>, zone: Single<Entity, With<Zone>>, mut orders: Orders) {
    if keys.just_pressed(KeyCode::Space) || keys.just_released(KeyCode::Space) {
        orders.set_zone_fact(*zone, WHISTLE, keys.pressed(KeyCode::Space));
    }
}

fn steer_dog(
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    dog: Single<Entity, With<Player>>,
    mut orders: Orders,
) -> Result {
    if buttons.just_pressed(MouseButton::Left)
        && let Some(cursor) = window.cursor_position()
        && let Some(goal) = flat_cell_at(camera.0.viewport_to_world_2d(camera.1, cursor)?)
    {
        let run = GoTo::new(goal).or_closest().running();
        orders.start(*dog, Task::new(run).replacing())?;
    }
    Ok(())
}

fn wolves() -> SpeciesList {
    let mut wolf = Species::new("wolf");
    (wolf.aggressive, wolf.view_range, wolf.chase_range) = (true, 30, 40);
    (wolf.attack_interval, wolf.corpse_time) = (3.0, 0.0);
    SpeciesList::new([wolf])
}

fn bite(
    mut attacks: MessageReader<Attacked>,
    dog: Single<(Entity, &Position), With<Player>>,
    nearby: Nearby,
    mut orders: Orders,
    mut commands: Commands,
) {
    let (dog, at) = *dog;
    for attack in attacks.read().filter(|attack| attack.target != dog) {
        commands.entity(attack.target).try_despawn();
    }
    if let Some(wolf) = nearby.nearest(at.zone(), at.cell(), 2, Faction::MOBS) {
        orders.kill(wolf.entity);
    }
}

fn show_score(sheep: Query<(), With<Mind>>, mut window: Single<&mut Window>) {
    window.title = format!(
        "{} sheep. Click to run, hold Space to whistle",
        sheep.count()
    );
}
