//! Draws [`bevy_throng`]'s agents as instanced, animated glTF characters.
//!
//! Name a `.glb` file. It is baked into a vertex animation texture in the background, and from then
//! on any number of agents are drawn in a few calls, lit and with shadows.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_throng::prelude::*;
//! use bevy_throng_render::{Character, Characters, CrowdRenderPlugin, Tint};
//!
//! fn main() {
//!     App::new()
//!         .add_plugins((DefaultPlugins, ThrongPlugins::default(), CrowdRenderPlugin))
//!         .add_systems(Startup, spawn_fox)
//!         .run();
//! }
//!
//! fn spawn_fox(mut commands: Commands, mut characters: ResMut<Characters>, assets: Res<AssetServer>) {
//!     let fox = characters.add(Character::new(assets.load("Fox.glb")));
//!     commands.spawn(Zone::new(Grid::open(16, 16).unwrap()));
//!     commands.spawn((Agent::at(Cell::new(3, 4)), Mind::wander(), fox, Tint(Color::srgb(1.0, 0.8, 0.8))));
//!     commands.spawn((Camera3d::default(), Transform::from_xyz(8.0, 8.0, 22.0).looking_at(vec3(8.0, 0.0, 8.0), Vec3::Y)));
//! }
//! ```
//!
//! # Why is nothing drawn?
//!
//! - [`Characters::status`] says whether the file is still loading, or why it has failed.
//! - [`CrowdStats`] says whether the shaders are compiled, and how many agents passed culling.
//! - The zone may be hidden, or have a [`TopLevel`](bevy_throng::pose::TopLevel) under the agents.
//! - Crowds need a `Camera3d` on one of [`CrowdSettings::layers`].

mod bake;
mod character;
mod characters;
mod components;
mod crowd;
mod gpu;
mod instance;
mod model;
mod settings;
mod stats;

use bevy::{
    asset::AssetEventSystems,
    camera::{CameraUpdateSystems, visibility::VisibilitySystems},
    diagnostic::{Diagnostic, RegisterDiagnostic},
    prelude::*,
};

pub use bake::{BakeError, BakeLimits, BakedCharacter, BakedClip};
pub use character::{Character, Fit, Playback};
pub use characters::{CharacterError, CharacterStatus, Characters};
pub use components::{AgentScale, CharacterId, Tint};
pub use model::{CharacterModel, ModelError};
pub use settings::{CrowdSettings, DetailThresholds};
pub use stats::CrowdStats;

/// Draws every agent that has a [`CharacterId`]. Add it after Bevy's `DefaultPlugins`.
pub struct CrowdRenderPlugin;

/// Runs in `PostUpdate`, after transforms and visibility have propagated. It collects the frame's
/// changes for the GPU, and updates [`Characters`] and [`CrowdStats`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CrowdSystems;

impl Plugin for CrowdRenderPlugin {
    fn build(&self, app: &mut App) {
        let crowd_systems = CrowdSystems
            .after(TransformSystems::Propagate)
            .after(VisibilitySystems::VisibilityPropagate)
            .after(CameraUpdateSystems)
            .after(AssetEventSystems);
        let systems = (
            characters::bake_characters,
            crowd::systems(),
            stats::publish_stats,
        );
        app.init_asset::<CharacterModel>()
            .register_asset_loader(model::CharacterModelLoader)
            .init_resource::<Characters>()
            .init_resource::<CrowdSettings>()
            .init_resource::<CrowdStats>()
            .init_resource::<stats::SharedReport>()
            .register_diagnostic(Diagnostic::new(CrowdStats::DRAW_CALLS))
            .register_diagnostic(Diagnostic::new(CrowdStats::BYTES_UPLOADED))
            .register_diagnostic(Diagnostic::new(CrowdStats::INSTANCES_DRAWN))
            .configure_sets(PostUpdate, crowd_systems)
            .add_systems(PostUpdate, systems.chain().in_set(CrowdSystems))
            .add_plugins(crowd::plugin);
    }

    fn finish(&self, app: &mut App) {
        gpu::install(app);
    }
}
