//! Zones: the maps of a world, and edits to them.

#[cfg(feature = "asset")]
mod asset;
mod copy;
pub(crate) mod damage;
mod directory;
mod edit;
pub(crate) mod edit_log;
mod heights;
pub(crate) mod layout;
mod layout_v1;
mod name;
mod patch;
mod points;
mod rebake;
mod record_v1;
mod restore;
mod store;
mod tolls;
mod zones;

#[cfg(feature = "asset")]
pub use asset::{MapAsset, MapAssetPlugin, MapWorldAsset, ZoneLevel, ZoneMap, ZoneWorld};
pub use edit::MapEdit;
pub use name::{Address, ZoneName, ZoneNameError};
pub use points::{ZonePoints, floor_center};
pub use rebake::CellsMoved;
pub use zones::Zones;

use crate::{
    state::{ModelId, StoreAppExt, Thawed},
    tick::{CoreAppExt, ThrongSettings, TickAppExt, Turn},
};
use bevy_app::App;
use bevy_ecs::{
    entity_disabling::Disabled, lifecycle::HookContext, prelude::*, world::DeferredWorld,
};
use bevy_reflect::Reflect;
use bevy_transform::prelude::Transform;
use throng_nav::{Area, Grid};

const TURN: Turn = Turn::ZONES;

/// One map of the world. Its `Transform` moves, turns or scales its picture and never touches the
/// model. Read its grid through [`Zones`], and change it with
/// [`Orders::edit`](crate::Orders::edit). A grid with heights sets the `Transform` so that it lies over the meshes
/// that it was baked from, unless the game has set another.
///
/// If the zone is despawned, its agents are [`Stranded`](crate::movement::Stranded). One that is
/// spawned `Disabled` joins the model when it is enabled, and its agents wait. Disabling it later
/// stops nothing: disable its agents, or stream it out.
#[derive(Component, Debug, Reflect)]
#[type_path = "bevy_throng::zone"]
#[reflect(Component, from_reflect = false)]
#[component(on_insert = note_arrival, on_remove = note_departure)]
#[require(Transform, ModelId)]
pub struct Zone {
    /// Until a tick moves it to [`Zones`].
    #[reflect(ignore)]
    grid: Option<Grid>,
    reports_steps: bool,
    /// How far apart the levels of a grid without heights are drawn, in cells; 2.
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
    mut components: Query<(&mut Zone, Has<Disabled>)>,
    mut changed: MessageWriter<MapChanged>,
) {
    if !zones.has_comings() {
        return;
    }
    for zone in std::mem::take(&mut zones.departed) {
        zones.remove(zone);
    }
    for zone in std::mem::take(&mut zones.arrived) {
        let Ok((mut component, is_disabled)) = components.get_mut(zone) else {
            continue;
        };
        if is_disabled && zones.map(zone).is_none() {
            continue;
        }
        zones.register(zone, component.reports_steps);
        if let Some(grid) = component.grid.take()
            && zones.set_grid(zone, grid)
        {
            changed.write(MapChanged { zone, area: None });
        }
    }
}

fn admit(thawed: On<Thawed>, components: Query<(), With<Zone>>, mut zones: ResMut<Zones>) {
    if components.contains(thawed.entity) {
        zones.arrived.push(thawed.entity);
    }
}

pub(crate) fn build(app: &mut App) {
    let settings = app.world().resource::<ThrongSettings>();
    app.insert_resource(Zones::preparing(settings.prepared_classes.clone()))
        .add_model_message::<MapChanged>()
        .add_observer(admit)
        .add_intake(
            TURN,
            |world| world.resource::<Zones>().has_comings(),
            (
                take_in_zones,
                points::lay_over_meshes,
                directory::bind_portals,
            ),
        )
        .add_closing(
            TURN,
            directory::check_names.run_if(resource_changed::<Zones>),
        )
        .add_store::<store::ZoneStore>()
        .add_store::<directory::DirectoryStore>()
        .add_store::<heights::HeightStore>()
        .add_store::<heights::LinkKindStore>()
        .add_store::<tolls::TollStore>()
        .add_store::<layout::LayoutStore>();
}
