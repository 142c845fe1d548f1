//! Turning clicks into the scenes' commands.

mod aim;
mod brush;
mod colony;
mod combat;
mod dungeon;
mod findings;
mod siege;
mod squad;
mod village;

pub(crate) use colony::{Brush, Draft};
pub(crate) use findings::Findings;
pub(crate) use siege::{Captain, Stance};
pub(crate) use squad::Squad;

use crate::{UiSystems, pointer::Keys, stage::Stage};
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_throng::prelude::*;
use bevy_throng_debug::{DebugUi, ZoneView, ZoneViews};
use bevy_throng_net::Connection;
use throng_scenes::{Colony, Dungeon, Furniture, Siege, Village, Work};

/// What the left button does.
#[derive(Resource, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tool {
    /// A click inspects an agent, and a drag picks a squad.
    #[default]
    Select,
    Paint(Terrain),
    Build(Furniture),
    /// Takes away a place, a wall or a tree.
    Remove,
    /// Drags out an area of the colony.
    Zone(Brush),
    /// Builds in the siege.
    Fortify(Work),
}

/// The shown zone, and a painter that is over it and under the panels.
#[derive(SystemParam)]
pub(crate) struct Board<'w, 's> {
    pub(crate) stage: Res<'w, Stage>,
    views: ZoneViews<'w, 's>,
    contexts: EguiContexts<'w, 's>,
}

impl Board<'_, '_> {
    pub(crate) fn open(&mut self) -> Option<(ZoneView, egui::Painter)> {
        let layer = egui::LayerId::new(egui::Order::Background, egui::Id::new("board"));
        Some((
            self.views.get(self.stage.zone?)?,
            self.contexts.ctx_mut().ok()?.layer_painter(layer),
        ))
    }
}

pub(crate) fn plugin(app: &mut App) {
    let has_hero = |dungeon: Option<Res<Dungeon>>, server: Option<Res<Connection>>| {
        dungeon.is_some() || server.is_some()
    };
    let village = (village::build, village::ring, village::bubbles)
        .chain()
        .run_if(resource_exists::<Village>);
    let tools = (squad::select, squad::march, brush::paint)
        .chain()
        .run_if(not(has_hero));
    let dungeon = (
        dungeon::steer,
        combat::loot,
        combat::spells,
        combat::compass,
        combat::health_bars,
    )
        .chain()
        .run_if(has_hero);
    let colony = (
        findings::survey,
        colony::ask,
        findings::show,
        colony::zone,
        colony::command,
        colony::badges,
        combat::health_bars,
        village::bubbles,
    )
        .chain()
        .run_if(resource_exists::<Colony>);
    let siege = (
        siege::command,
        siege::fortify,
        siege::projectiles,
        siege::wounds,
    )
        .chain()
        .run_if(resource_exists::<Siege>);
    let systems = (
        keys.run_if(not(resource_exists::<Connection>)),
        tools,
        village,
        dungeon,
        colony,
        siege,
    )
        .chain();
    app.init_resource::<Tool>()
        .init_resource::<Squad>()
        .init_resource::<Stance>()
        .init_resource::<Findings>()
        .add_systems(EguiPrimaryContextPass, systems.in_set(UiSystems::Play));
}

fn keys(
    keys: Keys,
    mut tool: ResMut<Tool>,
    (mut squad, mut findings): (ResMut<Squad>, ResMut<Findings>),
    mut debug: ResMut<DebugUi>,
    mut time: ResMut<Time<Virtual>>,
) {
    if keys.tapped(KeyCode::Escape) {
        (*tool, debug.selected, findings.chosen) = (Tool::Select, None, None);
        squad.0.clear();
    }
    if keys.tapped(KeyCode::Space) {
        time.toggle();
    }
}
