//! Agents that something else moves, such as a character controller.

use super::{Motion, Solid};
use crate::{
    action::Orders,
    agent::{Agent, AgentId, Position},
    state::{Apply, Capture, Incoming, LoadError, Rows, Store},
    tick::Turn,
    zone::{
        ZonePoints,
        layout::{Placing, placing_of, transform_of},
    },
};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::Reflect;
use bevy_transform::{helper::TransformHelper, prelude::Transform};
use throng_nav::Cell;

/// Makes an agent's cell follow its `Transform`, which a character controller or the game moves. Any point
/// of its body will do for that. While no open cell is within two of it, the agent keeps its last.
///
/// It is [`Solid`] and holds its ground, so crowds go round it, and those whom it walks into step aside.
/// Each change of cell is an [`Orders::set_cell`], and is reported as a [`CellFollowed`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::movement"]
#[reflect(Component)]
#[require(Transform, Solid = Solid::holding_ground())]
#[non_exhaustive]
pub enum FollowsTransform {
    /// Its zone lies on the XZ plane.
    #[default]
    Upright,
    /// For 2D: columns run along +X and rows along −Y, and it keeps its level.
    Flat,
}

/// The order that a [`FollowsTransform`] has given in this tick. For a replay, log these, and give the same
/// [`Orders::set_cell`] in the same tick's `Commands` to an agent that only holds its ground.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CellFollowed {
    /// Who.
    pub agent: Entity,
    /// Its id.
    pub id: AgentId,
    /// The cell under its `Transform`.
    pub cell: Cell,
}

pub(super) fn follow_transforms(
    agents: Query<(Entity, &Agent, &Position, &Motion, &FollowsTransform)>,
    // A `GlobalTransform` is a frame old here.
    (points, transforms): (ZonePoints, TransformHelper),
    mut orders: Orders,
    mut messages: MessageWriter<CellFollowed>,
) {
    let moves = agents.iter().filter_map(|(agent, own, at, motion, plane)| {
        let [body, zone] =
            [agent, at.zone()].map(|it| transforms.compute_global_transform(it).ok());
        let point = zone?
            .affine()
            .inverse()
            .transform_point3(body?.translation());
        let point = match plane {
            FollowsTransform::Upright => point,
            FollowsTransform::Flat => {
                Vec3::new(point.x, points.height(at.zone(), at.cell())?, -point.y)
            }
        };
        let (id, (cell, _)) = (
            own.id()?,
            points.cell_in_zone(at.zone(), point, motion.class, Some(at.cell()))?,
        );
        (cell != at.cell()).then_some(CellFollowed { agent, id, cell })
    });
    let mut moves = Vec::from_iter(moves);
    moves.sort_unstable_by_key(|one| one.id);
    for &CellFollowed { agent, cell, .. } in &moves {
        orders.set_cell(agent, cell);
    }
    messages.write_batch(moves);
}

/// The `Transform` is saved too, or a load would send the agent to the origin.
pub(super) struct FollowerStore;

impl Store for FollowerStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED: bool = false;
    const TURN: Turn = Turn::MOVEMENT.then("followed transforms");
    /// Version 1, which saves hold: whether it is flat, and where it is.
    type Record = Rows<(bool, Placing)>;

    fn name() -> String {
        "followed_transforms".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        capture.rows(|capture, agent, &plane: &FollowsTransform| {
            let transform = capture.world.get(agent).copied().unwrap_or_default();
            (plane == FollowsTransform::Flat, placing_of(&transform))
        })
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            restore.finally(|restore| {
                for (agent, (is_flat, placing)) in record {
                    let plane =
                        [FollowsTransform::Upright, FollowsTransform::Flat][usize::from(is_flat)];
                    if let Ok(mut agent) = restore.world.get_entity_mut(restore.entity(agent)) {
                        let was_solid = agent.contains::<Solid>();
                        agent.insert((plane, transform_of(placing)));
                        if !was_solid {
                            agent.remove::<Solid>();
                        }
                    }
                }
            });
        }))
    }
}
