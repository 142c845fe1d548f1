//! A camera that pans, zooms and orbits over the shown zone.

use crate::{
    FrameSystems, UiSystems,
    hud::Screen,
    pointer::{Keys, Pointer},
    stage::Stage,
};
use KeyCode::*;
use bevy::{core_pipeline::tonemapping::Tonemapping, prelude::*};
use bevy_egui::{EguiPrimaryContextPass, egui::PointerButton};
use bevy_throng::{pose::cell_center, prelude::*};
use bevy_throng_debug::{DebugUi, ZoneViews};
use std::{f32::consts::FRAC_PI_2, ops::RangeInclusive};
use throng_scenes::{ActiveScene, Colony, Rules};

const FIELD_OF_VIEW: f32 = 0.6;
const PITCH: RangeInclusive<f32> = 0.45..=1.5;
const NEAREST: f32 = 6.0;
/// Between the market and the cave of the hill town's first district.
const FIRST_VALLEY: Vec3 = vec3(46.0, 5.0, 50.0);
/// So many are first seen from afar.
const VAST_CROWD: u64 = 500_000;

#[derive(Resource, Default)]
pub(crate) struct Rig {
    /// What it was set up for: the rules, the yaw, pitch and distance that they open with, and the zone.
    scene: Option<(Rules, [f32; 3])>,
    zone: Option<Entity>,
    /// In zone space.
    pub(crate) focus: Vec3,
    yaw: f32,
    pitch: f32,
    pub(crate) distance: f32,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Rig>()
        .add_systems(Startup, spawn)
        .add_systems(Update, place.in_set(FrameSystems::Camera))
        .add_systems(EguiPrimaryContextPass, steer.in_set(UiSystems::Play));
}

fn spawn(mut commands: Commands) {
    // The colours are chosen as they should appear.
    commands.spawn((Camera3d::default(), Tonemapping::None));
}

fn steer(
    mut rig: ResMut<Rig>,
    (mut stage, mut debug): (ResMut<Stage>, ResMut<DebugUi>),
    (pointer, keys, time): (Res<Pointer>, Keys, Res<Time<Real>>),
    views: ZoneViews,
    transforms: Query<&Transform, With<Zone>>,
) {
    let Some((view, zone)) = stage
        .zone
        .and_then(|zone| Some((views.get(zone)?, transforms.get(zone).ok()?)))
    else {
        return;
    };
    let seconds = time.delta_secs().min(0.25);
    let across = keys.axis(&[KeyA, ArrowLeft], &[KeyD, ArrowRight]);
    let along = keys.axis(&[KeyW, ArrowUp], &[KeyS, ArrowDown]);
    let heading = zone.rotation.inverse() * Quat::from_rotation_y(rig.yaw);
    let mut pan = heading * vec3(across, 0.0, along) * rig.distance * 0.8 * seconds;
    let drags = pointer
        .strokes(PointerButton::Middle)
        .map(|stroke| [stroke.previous, stroke.now]);
    let swipe = pointer
        .fingers
        .map(|it| [it.center_pos - it.translation_delta, it.center_pos]);
    if let Some(fingers) = pointer.fingers {
        rig.distance /= fingers.zoom_delta.clamp(0.25, 4.0);
        rig.yaw += fingers.rotation_delta;
    }
    for drag in drags.chain(swipe) {
        let [from, to] = drag.map(|at| view.point_at(at, stage.level));
        pan += from.zip(to).map_or(Vec3::ZERO, |(from, to)| from - to);
    }
    if pan != Vec3::ZERO {
        rig.focus += pan;
        debug.follows = false;
    }
    rig.yaw += keys.axis(&[KeyQ], &[KeyE]) * 1.8 * seconds;
    for stroke in pointer
        .strokes(PointerButton::Secondary)
        .filter(|stroke| stroke.is_drag)
    {
        let moved = (stroke.now - stroke.previous) * 0.006;
        rig.yaw -= moved.x;
        rig.pitch = (rig.pitch + moved.y).clamp(*PITCH.start(), *PITCH.end());
    }
    rig.distance *= (keys.axis(&[Equal], &[Minus]) * 1.5 * seconds - pointer.scroll * 0.003).exp();
    let climb = i16::from(keys.tapped(PageUp)) - i16::from(keys.tapped(PageDown));
    stage.level = stage
        .level
        .saturating_add_signed(climb)
        .min(stage.levels.saturating_sub(1));
    stage.is_turning ^= keys.tapped(KeyT);
}

fn place(
    mut rig: ResMut<Rig>,
    (stage, scene, colony): (Res<Stage>, Option<Res<ActiveScene>>, Option<Res<Colony>>),
    pictures: Query<(&Zone, &Transform), Without<Camera>>,
    (poses, places, zones): (Query<&Pose>, Query<&Place>, Res<Zones>),
    camera: Single<(&mut Transform, &mut Projection), With<Camera>>,
    window: Single<&Window>,
) {
    let Some((zone, placement)) = stage.zone.and_then(|zone| pictures.get(zone).ok()) else {
        return;
    };
    let [near, far] = [stage.bounds.min, stage.bounds.max].map(|at| vec3(at.x, 0.0, at.y));
    let (extent, middle) = (far - near, near.midpoint(far));
    let rules = stage.rules.unwrap_or(Rules::Wander);
    let is_vast =
        rules == Rules::Wander && scene.is_some_and(|scene| scene.config.agents >= VAST_CROWD);
    let opening = match (rules, Screen::of(window.width(), window.height())) {
        _ if is_vast => [0.45, 0.5, 210.0],
        // With the rocks at the top and the trees at the bottom, since the screen is narrow.
        (Rules::Colony, Screen::Upright) => [-FRAC_PI_2, 1.05, 84.0],
        (Rules::Colony, Screen::Sideways) => [0.0, 0.95, 42.0],
        _ => [0.45, 0.8, opening_distance(rules)],
    };
    if rig.scene.replace((rules, opening)) != Some((rules, opening)) {
        [rig.yaw, rig.pitch, rig.distance] = opening;
    }
    if rig.zone != stage.zone {
        rig.zone = stage.zone;
        let camp = colony
            .and_then(|colony| colony.camp())
            .map(|camp| cell_center(camp, 0.0));
        rig.focus = camp.or_else(|| market(&places, middle)).unwrap_or(middle);
        if rules == Rules::Hills {
            rig.focus = FIRST_VALLEY;
        }
    }
    let floor = match stage.zone.and_then(|zone| zones.grid(zone)?.heights()) {
        // Slowly, or the view would jump at each wall.
        Some(heights) => {
            let near = rig
                .focus
                .y
                .clamp(*heights.range().start(), *heights.range().end());
            near.lerp(
                heights
                    .ground(rig.focus.with_y(near).into())
                    .unwrap_or(near),
                0.1,
            )
        }
        None => f32::from(stage.level) * zone.level_height,
    };
    rig.focus = match stage.star.and_then(|star| poses.get(star).ok()) {
        Some(pose) => pose.translation(),
        None => rig.focus.clamp(near, far).with_y(floor),
    };
    rig.distance = rig
        .distance
        .clamp(NEAREST, (extent.max_element() * 2.2).max(40.0));

    let (mut transform, mut projection) = camera.into_inner();
    let rotation = Quat::from_euler(EulerRot::YXZ, rig.yaw, -rig.pitch, 0.0);
    let eye = placement.transform_point(rig.focus) + rotation * Vec3::Z * rig.distance;
    transform.set_if_neq(Transform::from_translation(eye).with_rotation(rotation));
    let (near, far) = (rig.distance * 0.1, rig.distance * 4.0);
    if let Projection::Perspective(lens) = projection.bypass_change_detection()
        && lens.far != far
    {
        (lens.fov, lens.near, lens.far) = (FIELD_OF_VIEW, near, far);
        lens.near_clip_plane = vec4(0.0, 0.0, -1.0, -near);
        projection.set_changed();
    }
}

/// The liveliest spot near a point: the stall beside the nearest tavern.
fn market(places: &Query<&Place>, near: Vec3) -> Option<Vec3> {
    let nearest = |kind: &str, near: Vec3| {
        let of_kind = places.iter().filter(|place| place.kind.name() == kind);
        of_kind
            .map(|place| cell_center(place.cell, 0.0))
            .min_by_key(|at| at.distance_squared(near) as u64)
    };
    nearest("stall", nearest("seat", near)?)
}

fn opening_distance(rules: Rules) -> f32 {
    match rules {
        Rules::Wander => 50.0,
        Rules::Village => 48.0,
        Rules::Dungeon => 34.0,
        Rules::Colony => 42.0,
        Rules::Siege => 150.0,
        Rules::Hills => 135.0,
    }
}
