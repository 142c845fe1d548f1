//! The menu of scenes, each scene's controls, and the help.

mod banners;
mod colony;
mod dungeon;
mod headline;
mod help;
mod layout;
mod menu;
mod muster;
mod online;
mod pace;
mod scenes;
mod siege;
mod theme;
mod village;
mod wander;

pub(crate) use banners::Notices;
pub(crate) use layout::Screen;
pub(crate) use scenes::{forget_scene, put_scene_aside};

use crate::{DemoError, Options, UiSystems};
use bevy::{asset::AssetEventSystems, prelude::*};
use bevy_egui::{EguiPostUpdateSet, EguiPrimaryContextPass};
use bevy_throng::prelude::*;
use bevy_throng_debug::DebugUi;
use throng_scenes::{ActiveScene, Colony, Siege};

pub(crate) fn plugin(app: &mut App) {
    // Or new letters would reach the GPU a frame after the text that has them.
    let letters = EguiPostUpdateSet::PostProcessOutput.before(AssetEventSystems);
    let obey = pace::obey_while_paused.run_if(resource_exists::<ActiveScene>);
    app.configure_sets(PostUpdate, letters)
        .init_resource::<menu::Menu>()
        .init_resource::<Notices>()
        .add_observer(banners::forget)
        .init_resource::<colony::Applause>()
        .init_resource::<scenes::Scenes>()
        .init_resource::<headline::TickCost>()
        .add_systems(
            AfterTick,
            (
                headline::note_tick,
                muster::begin.run_if(resource_exists::<muster::Muster>),
            ),
        )
        .add_systems(Startup, set_up_debug_ui)
        .add_systems(Update, (inspect_at_start, obey.before(PoseSystems)))
        .add_systems(
            EguiPrimaryContextPass,
            theme::apply.run_if(run_once).in_set(UiSystems::Input),
        )
        .add_systems(
            EguiPrimaryContextPass,
            (menu::keys, scenes::keys, menu::show)
                .chain()
                .in_set(UiSystems::Panels),
        )
        .add_systems(First, scenes::change);
}

fn set_up_debug_ui(
    mut debug: ResMut<DebugUi>,
    options: Res<Options>,
    colony: Option<Res<Colony>>,
    siege: Option<Res<Siege>>,
) {
    // These are played on all of the screen.
    let is_in_the_way = (colony.is_some() || siege.is_some()) && options.overlays.is_empty();
    debug.is_open = !options.no_debug && !is_in_the_way;
    // It reads the model, which then runs on the server.
    if options.connect.is_some() {
        (debug.is_open, debug.toggle_key) = (false, None);
    }
    debug.overlays.extend(&options.overlays);
    // The demo's own tools and camera do these.
    (debug.selects_on_click, debug.moves_camera) = (false, false);
}

fn inspect_at_start(
    mut options: ResMut<Options>,
    mut debug: ResMut<DebugUi>,
    (agents, clock): (Agents, Res<TickClock>),
    mut exit: MessageWriter<AppExit>,
) {
    let Some(id) = options.inspect else {
        return;
    };
    match agents.by_id(AgentId(id)) {
        Some(agent) => {
            debug.inspect(agent.entity);
            debug.follows = true;
        }
        // A scene's mobs come with its first ticks.
        None if clock.tick() < 3 => return,
        None => _ = exit.write(DemoError::NoSuchAgent(id).report()),
    }
    options.inspect = None;
}
