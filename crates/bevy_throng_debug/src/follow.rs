//! Keeping the camera on the selected agent.

use crate::{DebugUi, ZoneViews};
use bevy::prelude::*;
use bevy_throng::prelude::{Pose, PoseSystems, Position};

pub(crate) fn plugin(app: &mut App) {
    let is_following = |debug: Res<DebugUi>| debug.moves_camera && debug.followed().is_some();
    app.add_systems(
        Update,
        find_shift
            .pipe(shift_camera)
            .after(PoseSystems)
            .run_if(is_following),
    );
}

/// The move along the agent's floor that brings it to the middle of the screen, in world space.
fn find_shift(
    debug: Res<DebugUi>,
    views: ZoneViews,
    agents: Query<(&Position, Option<&Pose>)>,
) -> Option<(Entity, Vec3)> {
    let (position, pose) = agents.get(debug.followed()?).ok()?;
    let view = views.get(position.zone())?;
    let floor = view.center(position.cell()).y;
    let floor = view
        .baked_levels()
        .map_or(floor, |_| view.feet(position, pose).y);
    let middle = view.point_at_height(view.screen().center(), floor)?;
    let feet = view.feet(position, pose).with_y(middle.y);
    Some((views.camera()?, view.to_world(feet) - view.to_world(middle)))
}

fn shift_camera(
    In(shift): In<Option<(Entity, Vec3)>>,
    mut cameras: Query<(&mut Transform, Option<&ChildOf>)>,
    parents: Query<&GlobalTransform>,
) {
    if let Some((camera, shift)) = shift
        && let Ok((mut transform, child_of)) = cameras.get_mut(camera)
    {
        let parent = child_of.and_then(|child_of| parents.get(child_of.parent()).ok());
        transform.translation += parent.map_or(shift, |parent| {
            parent.affine().inverse().transform_vector3(shift)
        });
    }
}
