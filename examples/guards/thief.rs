//! The player's thief, and his controls.

use bevy::prelude::*;
use bevy_throng::{nav::Direction, pose::flat_cell_at, prelude::*};
use serde::{Deserialize, Serialize};

pub fn plugin(app: &mut App) {
    app.save_component::<Thief>()
        .add_systems(Update, (move_by_click, move_by_arrows).chain());
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Thief {
    pub hideout: Cell,
}

impl Saved for Thief {
    const NAME: &'static str = "thief";
}

/// How many cells away his steps are heard.
pub fn noise_range(motion: &Motion) -> u16 {
    if motion.is_running() { 9 } else { 2 }
}

fn move_to(goal: Cell, is_running: bool) -> Task {
    let walk = GoTo::new(goal).or_closest();
    Task::new(if is_running { walk.running() } else { walk }).replacing()
}

fn wants_to_run(keys: &ButtonInput<KeyCode>) -> bool {
    keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight])
}

fn move_by_click(
    buttons: Res<ButtonInput<MouseButton>>,
    keys: Res<ButtonInput<KeyCode>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    thief: Single<Entity, With<Thief>>,
    mut orders: Orders,
) -> Result {
    let (camera, camera_transform) = *camera;
    if buttons.just_pressed(MouseButton::Left)
        && let Some(cursor) = window.cursor_position()
        && let Ok(point) = camera.viewport_to_world_2d(camera_transform, cursor)
        && let Some(goal) = flat_cell_at(point)
    {
        orders.start(*thief, move_to(goal, wants_to_run(&keys)))?;
    }
    Ok(())
}

/// Heads for the next wall and stops on release. Ordering cell by cell would overshoot by one.
fn move_by_arrows(
    keys: Res<ButtonInput<KeyCode>>,
    zones: Res<Zones>,
    thief: Single<(Entity, &Position), With<Thief>>,
    mut last_input: Local<Option<(Direction, bool)>>,
    mut orders: Orders,
) -> Result {
    let (entity, position) = *thief;
    let axis = |less, more| i32::from(keys.pressed(more)) - i32::from(keys.pressed(less));
    let offset = (
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(KeyCode::ArrowUp, KeyCode::ArrowDown),
    );
    let direction = Direction::ALL
        .into_iter()
        .find(|way| way.offset() == offset);
    let input = direction.map(|direction| (direction, wants_to_run(&keys)));
    if std::mem::replace(&mut *last_input, input) == input {
        return Ok(());
    }

    orders.stop(entity);
    if let Some((direction, is_running)) = input
        && let Some(grid) = zones.grid(position.zone())
        && let Some(floor) = grid.view(MoveClass::WALKER)
    {
        let mut goal = position.cell();
        while floor.can_step(goal, direction) {
            goal = goal.toward(direction, 1);
        }
        orders.start(entity, move_to(goal, is_running))?;
    }
    Ok(())
}
