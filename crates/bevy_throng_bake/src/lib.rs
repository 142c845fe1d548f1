//! Bakes the meshes of a spawned scene into a zone of `bevy_throng`, in the background, and bakes a part
//! again when a mesh moves, appears or goes. It needs no renderer.
//!
//! ```
//! use bevy_ecs::prelude::*;
//! use bevy_throng_bake::LevelGeometry;
//!
//! fn mark_level(mut commands: Commands, level: Entity) {
//!     commands.entity(level).insert(LevelGeometry::default());
//! }
//! ```

mod ovens;
mod scene;
mod shape;

use bevy_app::prelude::*;
use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_mesh::Mesh;
pub use bevy_throng::nav::formats::{BakeError, BakeSettings};
use bevy_throng::{nav::TerrainTable, prelude::*, zone::ZoneName};
use bevy_transform::{TransformSystems, prelude::Transform};
use serde::{Deserialize, Serialize};

/// Bakes [`LevelGeometry`]. Add it after `ThrongPlugins`.
pub struct BakePlugin;

impl Plugin for BakePlugin {
    fn build(&self, app: &mut App) {
        let systems = (scene::notice_changes, scene::gather, ovens::serve).chain();
        let systems = systems.after(TransformSystems::Propagate);
        app.init_resource::<scene::Known>()
            .init_resource::<ovens::Ovens>()
            .add_message::<Baked>()
            .save_component::<BakedZone>()
            .add_systems(PostUpdate, systems.run_if(resource_exists::<Assets<Mesh>>));
    }
}

/// Makes the entity's `Mesh3d`, and those of all its descendants, part of a level.
///
/// By default that is the level of the [`BakedZone`] that has no `ZoneName`, or else of the only one. If
/// there is none, one is spawned with the default settings.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[require(Transform)]
pub struct LevelGeometry(Option<ZoneName>);

impl LevelGeometry {
    /// Part of the level of the [`BakedZone`] that has this name.
    pub fn of(zone: ZoneName) -> Self {
        Self(Some(zone))
    }
}

/// Leaves an entity and its descendants out of the level, such as a sky or a swinging sign.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct NotBaked;

/// The terrain of the floors of an entity and its descendants. Without it, a `Name` such as `Road` or
/// `Street.Road` [gives one](bevy_throng::nav::formats::terrain_by_name).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MeshTerrain(pub Terrain);

/// A zone whose grid is baked from [`LevelGeometry`]. Its agents wait for the first bake. It is saved, and a
/// loaded zone keeps its saved grid as long as the meshes bake to the same floors.
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[require(Zone)]
#[non_exhaustive]
pub struct BakedZone {
    /// For whom it is baked. A change bakes it all again.
    pub settings: BakeSettings,
    /// The kinds of terrain and the movement classes of its grid.
    pub table: TerrainTable,
}

impl BakedZone {
    /// With the built-in terrain.
    pub fn new(settings: BakeSettings) -> Self {
        let table = TerrainTable::default();
        Self { settings, table }
    }
}

impl Saved for BakedZone {
    const NAME: &'static str = "baked_zone";
    // Only the grid decides a tick.
    const IS_HASHED: bool = false;
}

/// A bake has ended. The next tick applies its edit; a game that records replays logs that.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// The zone.
    pub zone: Entity,
    /// What has been ordered, or why a mesh or the level was left out, which is also logged.
    pub edit: Result<MapEdit, BakeError>,
}
