//! The visual side of an agent, worked out every frame in `Update`. Logic never reads it.
//!
//! Zone space has one unit per cell and Y up. The centre of cell `x, y, level` is at
//! `(x + 0.5, level × level_height, y + 0.5)`, or on a grid with heights at its own height.

mod beeline;
mod follow;
mod puppet;
mod transform;

pub use puppet::{Puppet, Puppets};
pub use transform::PoseTransform;

use crate::{
    action::{Clip, alarm::PoseDue},
    tick::{due::Due, parallel::PerThread},
    zone::floor_center,
};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::{Vec2, Vec3};
use bevy_reflect::Reflect;
use bevy_transform::TransformSystems;
use throng_nav::Cell;

/// Works out [`Pose`]s. Leave it out on a server.
pub struct PosePlugin;

/// How poses follow the model. It can be changed at any time.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_throng::pose"]
#[reflect(Resource)]
#[non_exhaustive]
pub struct PoseSettings {
    /// How fast an agent turns, in radians a second; 4π.
    pub turn_rate: f32,
}

impl Default for PoseSettings {
    fn default() -> Self {
        let turn_rate = 4.0 * std::f32::consts::PI;
        Self { turn_rate }
    }
}

impl Plugin for PosePlugin {
    fn build(&self, app: &mut App) {
        let systems = (
            follow::update_poses,
            puppet::list_changes,
            transform::drive_transforms,
        )
            .chain();
        let latecomers = transform::drive_transforms.run_if(transform::has_new);
        app.init_resource::<PoseSettings>()
            .init_resource::<PoseChanges>()
            .init_resource::<puppet::MovedPuppets>()
            .init_resource::<transform::NewlyDriven>()
            .add_systems(Update, systems.in_set(PoseSystems))
            .add_systems(PostUpdate, latecomers.before(TransformSystems::Propagate));
    }
}

/// In `Update`. Order the systems that read [`Pose`] after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PoseSystems;

/// Where an agent is seen. Only agents that have it get one, and it costs nothing while they stand.
///
/// It follows the model about one tick behind, on the ground, and in straight lines that are each walked at
/// one speed. It is never much more than two cells from the model's steps. That of a
/// [`Solid`](crate::movement::Solid) agent keeps within one, rounds its corners, and swings out to trade places.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_throng::pose"]
#[reflect(opaque, Component, Debug)]
#[require(PoseDue(Due::NOW), beeline::Beeline)]
pub struct Pose {
    translation: Vec3,
    yaw: f32,
    speed: f32,
    clip: Clip,
    level: u16,
}

impl Default for Pose {
    fn default() -> Self {
        Self {
            translation: Vec3::ZERO,
            yaw: 0.0,
            speed: 0.0,
            clip: Clip::IDLE,
            level: 0,
        }
    }
}

impl Pose {
    /// The feet, in zone space. Those of a wide agent are in the middle of its square.
    #[inline]
    pub fn translation(&self) -> Vec3 {
        self.translation
    }

    /// The turn about +Y in radians, from −π to π. At 0 the agent faces +Z, as glTF models do.
    #[inline]
    pub fn yaw(&self) -> f32 {
        self.yaw
    }

    /// Cells a second; 0 when standing.
    #[inline]
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// Walk or run until the agent has visibly arrived, and climb, jump or fall on such a link. Then the clip of its running action of
    /// highest priority that has one, the oldest among equals; or else idle.
    #[inline]
    pub fn clip(&self) -> Clip {
        self.clip
    }

    /// The level of the model cell.
    #[inline]
    pub fn level(&self) -> u16 {
        self.level
    }
}

/// The centre of a cell's floor on a grid without heights, in zone space. [`floor_center`] serves any grid.
#[inline]
pub fn cell_center(cell: Cell, level_height: f32) -> Vec3 {
    floor_center(None, cell, level_height)
}

/// The centre of a cell in the space of a zone that is drawn [`Flat`](PoseTransform::Flat).
#[inline]
pub fn flat_cell_center(cell: Cell) -> Vec2 {
    Vec2::new(f32::from(cell.x) + 0.5, -f32::from(cell.y) - 0.5)
}

/// The cell of level 0 under a point of that space, such as the cursor. `None` above the map or to
/// its left; on the other two sides the cell can be off the map.
#[inline]
pub fn flat_cell_at(point: Vec2) -> Option<Cell> {
    let index = |at: f32| (0.0..65_536.0).contains(&at).then_some(at as u16);
    Some(Cell::new(index(point.x)?, index(-point.y)?))
}

/// On a zone: the part of it that can be seen, as X and Z of zone space. A renderer sets it from its
/// cameras. It concerns only agents that are [`PosedInFocus`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_throng::pose"]
#[reflect(Component)]
pub struct PoseFocus {
    /// The corner with the lowest coordinates.
    pub min: Vec2,
    /// The opposite corner.
    pub max: Vec2,
}

/// On an agent whose [`Pose`] only a renderer reads. While it walks more than 16 cells outside its zone's
/// [`PoseFocus`], it keeps its last pose. That never holds for one that has a [`PoseTransform`].
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_throng::pose"]
#[reflect(Component)]
#[component(on_remove = follow::wake)]
pub struct PosedInFocus;

/// On a zone: the highest level that is shown. The crowd renderer hides the agents above it, and the
/// debug UI draws its overlays on it and picks no agent above.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::pose"]
#[reflect(Component)]
pub struct TopLevel(pub u16);

/// The agents whose [`Pose`] changed in this frame. Cheaper than `Changed<Pose>`, which looks at
/// every agent.
#[derive(Resource, Default)]
pub struct PoseChanges(PerThread<Vec<Entity>>);

impl PoseChanges {
    /// Each such agent once, in no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        self.0.iter().flatten().copied()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// Whether every agent stood still.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
