//! Zones: the maps of a world, and edits to them.

#[cfg(feature = "asset")]
mod asset;
mod edit;
mod record;
#[cfg(feature = "save")]
mod restore;
mod store;

#[cfg(feature = "asset")]
pub use asset::{MapAsset, MapAssetPlugin, ZoneMap};
pub use edit::MapEdit;
pub use store::Zones;

use crate::{
    state::{ModelId, StateAppExt},
    tick::{TickAppExt, Turn},
};
use bevy_app::App;
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use bevy_transform::prelude::Transform;
use throng_nav::{Area, Grid};

/// One map of the world. Its `Transform` moves, turns or scales its picture and never touches the
/// model. Read its grid through [`Zones`], and change it with
/// [`Orders::edit`](crate::Orders::edit).
///
/// If the zone is despawned, its agents are [`Stranded`](crate::movement::Stranded).
#[derive(Component, Debug, Reflect)]
#[reflect(Component, from_reflect = false)]
#[component(on_insert = note_arrival, on_remove = note_departure)]
#[require(Transform, ModelId)]
pub struct Zone {
    /// Until a tick moves it to [`Zones`].
    #[reflect(ignore)]
    grid: Option<Grid>,
    reports_steps: bool,
    /// How far apart the levels are drawn, in cells; 2.
    pub level_height: f32,
}

impl Default for Zone {
    /// A zone whose grid comes later, from a [`ZoneMap`]. Its agents wait for it.
    fn default() -> Self {
        Self {
            grid: None,
            reports_steps: false,
            level_height: 2.0,
        }
    }
}

impl Zone {
    /// A zone with this grid.
    pub fn new(grid: Grid) -> Self {
        let grid = Some(grid);
        Self {
            grid,
            ..Self::default()
        }
    }

    /// Sends a [`Stepped`](crate::movement::Stepped) message for every step in this zone.
    pub fn reporting_steps(self) -> Self {
        let reports_steps = true;
        Self {
            reports_steps,
            ..self
        }
    }
}

/// Sent when a zone gets its grid, also from a save, and after each edit.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapChanged {
    /// The zone.
    pub zone: Entity,
    /// The cells that may differ, or `None` if the whole grid is new.
    pub area: Option<Area>,
}

fn note_arrival(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut zones) = world.get_resource_mut::<Zones>() {
        zones.arrived.push(context.entity);
    }
}

fn note_departure(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut zones) = world.get_resource_mut::<Zones>() {
        zones.departed.push(context.entity);
    }
}

fn take_in_zones(
    mut zones: ResMut<Zones>,
    mut components: Query<&mut Zone>,
    mut changed: MessageWriter<MapChanged>,
) {
    if zones.arrived.is_empty() && zones.departed.is_empty() {
        return;
    }
    for zone in std::mem::take(&mut zones.departed) {
        zones.remove(zone);
    }
    for zone in std::mem::take(&mut zones.arrived) {
        let Ok(mut component) = components.get_mut(zone) else {
            continue;
        };
        zones.register(zone, component.reports_steps);
        if let Some(grid) = component.grid.take()
            && zones.set_grid(zone, grid)
        {
            changed.write(MapChanged { zone, area: None });
        }
    }
}

pub(crate) fn build(app: &mut App) {
    app.init_resource::<Zones>()
        .add_tick_message::<MapChanged>()
        .add_intake(Turn::Zone, take_in_zones)
        .add_store::<record::ZoneStore>();
}
