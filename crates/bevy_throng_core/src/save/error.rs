//! Why saving failed.

use super::coverage::crate_of;
use bevy_ecs::entity::Entity;
use bevy_utils::prelude::ShortName;

/// Why no save was made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// It was asked for within a tick, or in an app without `ThrongPlugins`.
    #[error("a save or a checkpoint needs an app with `ThrongPlugins`, between two ticks")]
    NotBetweenTicks,
    /// The entity is no zone.
    #[error("the entity is no zone")]
    NoSuchZone,
    /// The entity is no agent.
    #[error("the entity is no agent")]
    NoSuchAgent,
    /// One of the game's own values cannot be written and read back.
    #[error("`{name}` cannot be saved: {cause}")]
    GameData {
        /// Its name in saves.
        name: String,
        /// Why.
        cause: String,
    },
    /// An entity in the save has a component that would be lost.
    #[error(
        "entity {entity} has `{component}`, which would be lost. Implement `Saved` and add \
         `app.save_component::<{0}>()`. If the game makes it again after a load, add \
         `app.declare_rebuilt::<{0}>()`, or `app.declare_crate_rebuilt(\"{1}\")` for all of a plugin's",
        ShortName(.component),
        crate_of(.component)
    )]
    UndeclaredComponent {
        /// The first that has it.
        entity: Entity,
        /// The full name of its type.
        component: String,
    },
    /// An entity in the save has a child that would be lost.
    #[error(
        "entity {parent} has the child {child}, which would be lost. Give the child a \
         `ModelId::default()`. If the game makes it again after a load, add \
         `app.declare_rebuilt::<{}>()`",
        ShortName(.component.as_deref().unwrap_or("Children"))
    )]
    UndeclaredChild {
        /// The first that has such a child.
        parent: Entity,
        /// The child.
        child: Entity,
        /// The full name of a component that tells what the child is.
        component: Option<String>,
    },
    /// An entity in the save hangs from another by one that is not in it.
    #[error(
        "entity {entity} would come back without its parent {parent}. Give the parent a \
         `ModelId::default()`"
    )]
    UnsavedParent {
        /// The one that is saved.
        entity: Entity,
        /// The one that is not.
        parent: Entity,
    },
}
