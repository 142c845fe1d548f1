//! What is drawn over the world. It is painted by egui, so it needs no particular renderer.

mod agents;
mod canvas;
mod congestion;
mod ground;
mod guidance;
mod mobs;
mod society;
mod traffic;

use crate::{DebugUi, ZoneViews};
use bevy::prelude::*;
use bevy_egui::{EguiContexts, egui};
use bevy_throng::prelude::*;
use canvas::Canvas;

/// The most agents of one zone that get marks in a frame.
const MOST_MARKED: usize = 600;

/// Something that the debug UI can draw over the world.
// They are drawn in this order: those that shade the ground, then from `Routes` on those that mark agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Overlay {
    /// A colour for each connected region.
    Regions,
    /// Ground that is cheap, dear or closed.
    Costs,
    /// Where agents have walked lately.
    Traffic,
    /// The traffic that solid agents expect, and which way it goes.
    Lanes,
    /// The danger that the game has set.
    Danger,
    /// The field that was used last.
    Field,
    /// The blocks of the presence grid in which someone provokes mobs.
    Presence,
    /// The steps that each agent has ahead.
    Routes,
    /// Each agent's model cell, joined to where it is seen.
    ModelCells,
    /// A line for each tie, as thick as it is strong.
    Ties,
    /// Each mob's view and chase range, and a line to its target.
    Ranges,
    /// Which mobs think hard, and which lazily.
    ThinkTiers,
    /// Where solid agents are held up, and by whom.
    Congestion,
}

const OVERLAYS: &[(Overlay, &str, &str)] = &[
    (Overlay::Routes, "Routes", "The steps ahead of each agent"),
    (
        Overlay::ModelCells,
        "Model cells",
        "The model's cell, joined to the visual",
    ),
    (
        Overlay::Regions,
        "Regions",
        "One colour for cells that are connected",
    ),
    (
        Overlay::Costs,
        "Costs",
        "Green is cheap, orange dear, red closed",
    ),
    (
        Overlay::Traffic,
        "Traffic",
        "From blue to red, where agents walk",
    ),
    (Overlay::Lanes, "Lanes", "Green is one way, red head on"),
    (Overlay::Danger, "Danger", "What the game has marked"),
    (Overlay::Field, "Field", "The latest that a crowd shares"),
    (
        Overlay::Congestion,
        "Congestion",
        "From yellow to red, who waits how long",
    ),
    (Overlay::Ties, "Ties", "Thicker lines are stronger"),
    (
        Overlay::Presence,
        "Presence grid",
        "Blocks that make mobs scan",
    ),
    (
        Overlay::Ranges,
        "Ranges",
        "Yellow is the view, red the chase",
    ),
    (
        Overlay::ThinkTiers,
        "Think tiers",
        "Red thinks hard, blue lazily",
    ),
];

impl Overlay {
    /// Every overlay, in the order of its switch.
    pub fn all() -> impl Iterator<Item = Self> {
        OVERLAYS.iter().map(|&(overlay, ..)| overlay)
    }

    /// The name on its switch.
    pub fn name(self) -> &'static str {
        let listed = OVERLAYS.iter().find(|(overlay, ..)| *overlay == self);
        listed.map_or("", |(_, name, _)| name)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(traffic::plugin);
}

pub(crate) fn switches(InMut(ui): InMut<egui::Ui>, mut debug: ResMut<DebugUi>) {
    egui::Grid::new("overlays").show(ui, |ui| {
        for &(overlay, name, legend) in OVERLAYS {
            let mut is_on = debug.overlays.contains(&overlay);
            if ui.checkbox(&mut is_on, name).changed() && !debug.overlays.remove(&overlay) {
                debug.overlays.insert(overlay);
            }
            ui.label(egui::RichText::new(legend).small().weak());
            ui.end_row();
        }
    });
    ui.separator();
    ui.weak(format!(
        "Marks are drawn for the {MOST_MARKED} agents nearest the middle of the screen. Regions and costs are those of the selected agent's movement class."
    ));
}

pub(crate) fn draw(world: &mut World) {
    let canvases = world.run_system_cached(canvases).unwrap_or_default();
    for canvas in &canvases {
        // As with the inspector's sections, an overlay of a plugin that is left out cannot run.
        for overlay in world.resource::<DebugUi>().overlays.clone() {
            let _ = match overlay {
                Overlay::Regions => world.run_system_cached_with(ground::regions, canvas),
                Overlay::Costs => world.run_system_cached_with(ground::costs, canvas),
                Overlay::Traffic => world.run_system_cached_with(traffic::draw, canvas),
                Overlay::Lanes => world.run_system_cached_with(guidance::lanes, canvas),
                Overlay::Danger => world.run_system_cached_with(guidance::danger, canvas),
                Overlay::Field => world.run_system_cached_with(guidance::field, canvas),
                Overlay::Presence => world.run_system_cached_with(ground::presence, canvas),
                Overlay::Ties => world.run_system_cached_with(society::ties, canvas),
                Overlay::Ranges => world.run_system_cached_with(mobs::ranges, canvas),
                Overlay::ThinkTiers => world.run_system_cached_with(mobs::think_tiers, canvas),
                Overlay::Congestion => world.run_system_cached_with(congestion::draw, canvas),
                Overlay::Routes => world.run_system_cached_with(agents::routes, canvas),
                Overlay::ModelCells => world.run_system_cached_with(agents::model_cells, canvas),
            };
        }
        if canvas.view.baked_levels().is_none() || canvas.area.min.level == 0 {
            let _ = world.run_system_cached_with(agents::selection, canvas);
        }
    }
}

fn canvases(
    mut contexts: EguiContexts,
    debug: Res<DebugUi>,
    views: ZoneViews,
    agents: Query<(Entity, &Position)>,
) -> Vec<Canvas> {
    let selected = debug.selected.and_then(|agent| agents.get(agent).ok());
    let Some(context) = contexts
        .ctx_mut()
        .ok()
        .filter(|_| selected.is_some() || !debug.overlays.is_empty())
    else {
        return Vec::new();
    };
    let marks_agents = debug
        .overlays
        .iter()
        .any(|&overlay| overlay >= Overlay::Routes);
    let layer = egui::LayerId::new(egui::Order::Background, egui::Id::new("throng overlays"));
    let mut canvases: Vec<_> = views
        .iter()
        .flat_map(|view| {
            let here = selected.filter(|(_, position)| position.zone() == view.zone());
            let level = view
                .top_level()
                .or(here.map(|(_, position)| position.cell().level));
            let painter = context.layer_painter(layer).with_clip_rect(view.screen());
            let levels = match view.baked_levels() {
                Some(levels) => 0..=view.top_level().unwrap_or(u16::MAX).min(levels - 1),
                None => level.unwrap_or(0)..=level.unwrap_or(0),
            };
            levels.filter_map(move |level| Canvas::new(view.clone(), painter.clone(), level))
        })
        .collect();
    for canvas in canvases.iter_mut().filter(|_| marks_agents) {
        canvas.choose_marked(agents.iter(), MOST_MARKED);
    }
    canvases
}
