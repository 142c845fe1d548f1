//! Driving a plain `Transform` from the pose, for a game's own sprites and meshes.

use super::{Pose, PoseChanges};
use crate::{
    agent::Position,
    zone::{Zone, Zones, floor_center},
};
use bevy_ecs::{entity::EntityHashMap, lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_math::{Quat, Vec3};
use bevy_reflect::Reflect;
use bevy_transform::{helper::TransformHelper, prelude::*};

/// Makes an agent's [`Pose`] drive its `Transform`, wherever its zone is moved, turned or scaled.
///
/// The scale stays the game's. An agent that is a child of its zone inherits the zone's.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::pose::transform"]
#[reflect(Component)]
#[component(immutable, on_insert = note_new)]
#[require(Pose, Transform)]
#[non_exhaustive]
pub enum PoseTransform {
    /// Stands on the XZ plane and turns about Y.
    #[default]
    Upright,
    /// For 2D: columns run along +X and rows along −Y. Z and the rotation stay the game's.
    Flat,
}

/// Spares a look at every agent in every frame, which `Changed` would take.
#[derive(Resource, Default)]
pub(super) struct NewlyDriven(Vec<Entity>);

pub(super) fn has_new(new: Res<NewlyDriven>) -> bool {
    !new.0.is_empty()
}

fn note_new(mut world: DeferredWorld, context: HookContext) {
    super::follow::wake(world.reborrow(), context);
    if let Some(mut new) = world.get_resource_mut::<NewlyDriven>() {
        new.0.push(context.entity);
    }
}

type Driven = (
    &'static Pose,
    &'static PoseTransform,
    &'static Position,
    Option<&'static ChildOf>,
    &'static mut Transform,
);

pub(super) fn drive_transforms(
    mut transforms: ParamSet<(TransformHelper, Query<Driven>)>,
    driven: Query<Entity, With<PoseTransform>>,
    mut newly_driven: ResMut<NewlyDriven>,
    (zones, model): (Query<(Entity, &Zone)>, Res<Zones>),
    changes: Res<PoseChanges>,
    mut placements: Local<EntityHashMap<GlobalTransform>>,
) {
    let newly_driven = std::mem::take(&mut newly_driven.0);
    if driven.is_empty() {
        return;
    }
    // `GlobalTransform` is a frame old here, and agents would trail a turning zone.
    let mut has_moved = false;
    placements.retain(|&zone, _| zones.contains(zone));
    for (zone, _) in &zones {
        let placement = transforms
            .p0()
            .compute_global_transform(zone)
            .unwrap_or_default();
        has_moved |= placements.insert(zone, placement) != Some(placement);
    }
    let mut agents = transforms.p1();
    let mut drive = |agent: Entity| {
        let Ok((pose, mode, position, parent, mut transform)) = agents.get_mut(agent) else {
            return;
        };
        // One that has just been spawned may have neither a zone nor a pose yet.
        let zone = match position.zone() {
            zone if zone == Entity::PLACEHOLDER => {
                model.first().or_else(|| Some(zones.single().ok()?.0))
            }
            zone => Some(zone),
        };
        let mut at = pose.translation();
        if at == Vec3::ZERO {
            let look = zone.and_then(|zone| zones.get(zone).ok());
            at = floor_center(
                zone.and_then(|zone| model.grid(zone)),
                position.cell(),
                look.map_or(0.0, |look| look.1.level_height),
            );
        }
        let zone = zone.filter(|&zone| parent.is_none_or(|parent| parent.parent() != zone));
        let zone = zone
            .and_then(|zone| placements.get(&zone))
            .copied()
            .unwrap_or_default();
        match mode {
            PoseTransform::Upright => {
                transform.translation = zone.transform_point(at);
                transform.rotation = zone.rotation() * Quat::from_rotation_y(pose.yaw());
            }
            PoseTransform::Flat => {
                let flat = zone.transform_point(Vec3::new(at.x, -at.z, 0.0));
                transform.translation = flat.with_z(transform.translation.z);
            }
        }
    };
    match has_moved {
        true => driven.iter().for_each(&mut drive),
        false => changes.iter().chain(newly_driven).for_each(&mut drive),
    }
}
