//! The little that tests need of a game.

use bevy_throng::{nav::GridSize, prelude::*};
use serde::{Deserialize, Serialize};

pub fn two_floors(side: u16) -> Grid {
    let size = GridSize::new(side.into(), side.into(), 2).unwrap();
    Grid::from_fn(size, |_| Terrain::GROUND)
}

/// Never ends, and shows the clip that holds its last frame.
#[derive(Clone, Serialize, Deserialize)]
pub struct Collapse;

impl Action for Collapse {
    const NAME: &'static str = "collapse";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];
    const CLIP: Option<&'static str> = Some("die");
}
