//! Recording what a player does, and playing it back.

mod file;
mod playback;
mod recorder;

pub use playback::{Difference, Playback};
pub use recorder::Recorder;
pub(crate) use recorder::{note_load, note_start};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::prelude::*;

/// Exact playback holds only within one version.
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn build(app: &mut App) {
    let commands = (
        playback::give_commands.run_if(resource_exists::<Playback>),
        recorder::note_commands.run_if(resource_exists::<Recorder>),
    );
    let commands = commands.chain().before(crate::command::carry_out);
    app.add_systems(ThrongTick, commands.in_set(ThrongSystems::Commands))
        .add_observer(recorder::note_rewind)
        .add_systems(AfterTick, (recorder::note_tick, playback::catch_up).chain());
}
