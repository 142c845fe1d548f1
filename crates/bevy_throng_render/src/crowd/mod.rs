//! The main world's side: keeps one instance for each agent, and lists those that changed.

mod focus;
mod slots;
mod sync;
mod zones;

use bevy::{
    ecs::{schedule::ScheduleConfigs, system::ScheduleSystem},
    prelude::*,
};

pub(crate) use {
    slots::Crowds,
    zones::{ZoneRow, ZoneTable},
};

use crate::components::{Notices, note_disabling};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Crowds>()
        .init_resource::<Notices>()
        .init_resource::<ZoneTable>()
        .init_resource::<sync::UnlistedClips>()
        .add_observer(note_disabling::<Add>)
        .add_observer(note_disabling::<Remove>);
}

pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (
        slots::adopt_baked_characters,
        zones::update_zone_table,
        sync::sync_crowds,
        sync::report_unlisted_clips,
        focus::focus_on_cameras,
    )
        .chain()
}
