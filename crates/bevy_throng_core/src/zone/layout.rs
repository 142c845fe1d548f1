//! What a save holds beside the model: where zones are drawn, and which entity is whose child.

use super::{
    Zone,
    layout_v1::{Look, Record},
};
use crate::{
    agent::Agent,
    state::{Apply, Capture, Incoming, LoadError, ModelId, Store},
    tick::Turn,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_math::{Quat, Vec3};
use bevy_transform::prelude::Transform;

/// A `Transform` in a record: its translation, rotation and scale.
pub(crate) type Placing = ([f32; 3], [f32; 4], [f32; 3]);

pub(crate) fn placing_of(at: &Transform) -> Placing {
    (at.translation.into(), at.rotation.into(), at.scale.into())
}

pub(crate) fn transform_of((translation, rotation, scale): Placing) -> Transform {
    Transform {
        translation: Vec3::from(translation),
        rotation: Quat::from_array(rotation),
        scale: Vec3::from(scale),
    }
}

type Member = Or<(With<Agent>, With<ModelId>)>;

pub(super) struct LayoutStore;

impl Store for LayoutStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED: bool = false;
    const TURN: Turn = Turn::LAST;
    type Record = Record;

    fn name() -> String {
        "layout".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let zones = capture.rows(|capture, entity, zone: &Zone| {
            let transform: Transform = capture.world.get(entity).copied().unwrap_or_default();
            let (translation, rotation, scale) = placing_of(&transform);
            Look {
                level_height: zone.level_height,
                translation,
                rotation,
                scale,
            }
        });
        let mut children = capture.rows(|capture, _, children: &Children| {
            let members = children.iter().filter_map(|child| capture.member(child));
            members.collect::<Vec<_>>()
        });
        children.retain(|(_, children)| !children.is_empty());
        Record { zones, children }
    }

    fn forget(world: &mut World) {
        let mut children = world.query_filtered::<(Entity, &ChildOf), (Member, Allow<Disabled>)>();
        let mut members = world.query_filtered::<(), (Member, Allow<Disabled>)>();
        let adopted = children
            .iter(world)
            .filter(|(_, of)| members.get(world, of.parent()).is_ok());
        for child in Vec::from_iter(adopted.map(|(child, _)| child)) {
            world.entity_mut(child).remove::<ChildOf>();
        }
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record.zones)?;
        incoming.expect_members(&record.children)?;
        Ok(Box::new(|restore| {
            restore.finally(|restore| {
                let mut zones = restore.world.query::<(&mut Zone, &mut Transform)>();
                for (zone, look) in record.zones {
                    let zone = restore.entity(zone);
                    if let Ok((mut zone, mut transform)) = zones.get_mut(restore.world, zone) {
                        zone.level_height = look.level_height;
                        transform.set_if_neq(transform_of((
                            look.translation,
                            look.rotation,
                            look.scale,
                        )));
                    }
                }
                for (parent, children) in record.children {
                    for child in children {
                        let (parent, child) = (restore.entity(parent), restore.entity(child));
                        adopt(restore.world, parent, child);
                    }
                }
            });
        }))
    }
}

fn adopt(world: &mut World, parent: Entity, child: Entity) {
    let parent_of = |&entity: &Entity| world.get(entity).map(ChildOf::parent);
    let is_ring = std::iter::successors(Some(parent), parent_of).any(|elder| elder == child);
    if !is_ring && let Ok(mut child) = world.get_entity_mut(child) {
        child.insert(ChildOf(parent));
    }
}
