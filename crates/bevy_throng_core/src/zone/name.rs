//! Names by which zones are known in other worlds.

use super::Zones;
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};
use throng_nav::Cell;

/// On a zone: its name in every world and on every server. It is saved.
///
/// Of two zones that have one name, portals lead to the older.
#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[component(immutable, on_insert = note_change, on_remove = note_change, clone_behavior = Ignore)]
#[serde(try_from = "String", into = "String")]
pub struct ZoneName(Arc<str>);

/// A zone's name is empty, too long, or has a control character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a zone's name must have 1 to 255 bytes, and no control character")]
#[non_exhaustive]
pub struct ZoneNameError;

impl ZoneName {
    /// A name of 1 to 255 bytes, with no control character.
    pub fn new(name: &str) -> Result<Self, ZoneNameError> {
        let is_valid = (1..=255).contains(&name.len()) && !name.contains(char::is_control);
        is_valid.then(|| Self(name.into())).ok_or(ZoneNameError)
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ZoneName {
    type Error = ZoneNameError;

    fn try_from(name: String) -> Result<Self, ZoneNameError> {
        Self::new(&name)
    }
}

impl From<ZoneName> for String {
    fn from(name: ZoneName) -> Self {
        name.as_str().into()
    }
}

impl fmt::Display for ZoneName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A cell of a zone that may be in another world.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    /// The zone.
    pub zone: ZoneName,
    /// The cell in it.
    pub cell: Cell,
}

fn note_change(mut world: DeferredWorld, _: HookContext) {
    if let Some(mut zones) = world.get_resource_mut::<Zones>() {
        zones.directory.is_outdated = true;
    }
}
