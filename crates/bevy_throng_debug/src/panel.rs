//! The window and its tabs.

use crate::{
    DebugUi, Tab, board, breakpoints, domain, inspector, list, overlay, past, profiler, time,
    trouble, widgets::section,
};
use bevy::prelude::*;
use bevy_egui::{EguiContext, PrimaryEguiContext, egui};

const WIDTH: f32 = 336.0;
const MARGIN: f32 = 10.0;
const TABS: [(Tab, &str); 7] = [
    (Tab::Profiler, "Profiler"),
    (Tab::Inspector, "Inspector"),
    (Tab::Agents, "Agents"),
    (Tab::Jobs, "Jobs"),
    (Tab::Trouble, "Trouble"),
    (Tab::Overlays, "Overlays"),
    (Tab::Past, "Past"),
];

pub(crate) fn show(
    world: &mut World,
    contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>,
    mut last_width: Local<f32>,
) {
    let Ok(context) = contexts
        .single_mut(world)
        .map(|mut context| context.get_mut().clone())
    else {
        return;
    };
    let screen = context.content_rect().shrink(MARGIN);
    let (window, width) = (
        egui::Window::new("bevy_throng"),
        WIDTH.min(screen.width() - 2.0 * MARGIN),
    );
    // Where there is no room beside it, it leaves the upper half to the game.
    let (window, room) = match screen.width() < 1.5 * WIDTH {
        true => (
            window.anchor(egui::Align2::CENTER_BOTTOM, [0.0, -MARGIN]),
            0.45 * screen.height(),
        ),
        // It can be dragged, and goes back to its corner when that moves.
        false if std::mem::replace(&mut *last_width, screen.width()) != screen.width() => {
            (window.current_pos(screen.right_top()), screen.height())
        }
        false => (window, screen.height()),
    };
    window
        .title_bar(false)
        .resizable(false)
        .fade_in(false)
        .pivot(egui::Align2::RIGHT_TOP)
        .default_width(width)
        .constrain_to(screen)
        .show(&context, |ui| {
            ui.set_width(width);
            ui.style_mut().interaction.selectable_labels = false;
            section(world, ui, time::controls);
            section(world, ui, past::strip);
            ui.horizontal_wrapped(|ui| {
                let mut debug = world.resource_mut::<DebugUi>();
                ui.spacing_mut().item_spacing.x = 1.0;
                ui.spacing_mut().button_padding.x = 4.0;
                for (tab, label) in TABS {
                    ui.selectable_value(&mut debug.tab, tab, label);
                }
                section(world, ui, domain::switch);
            });
            ui.separator();
            let tab = world.resource::<DebugUi>().tab;
            let height = (room - ui.min_rect().height() - 24.0).max(64.0);
            let scroll = egui::ScrollArea::vertical().id_salt(tab as u8);
            let scroll = scroll.max_height(height).min_scrolled_height(height);
            scroll.auto_shrink([false, true]).show(ui, |ui| match tab {
                Tab::Profiler => section(world, ui, profiler::show),
                Tab::Inspector => inspector::show(world, ui),
                Tab::Agents => section(world, ui, list::show),
                Tab::Jobs => section(world, ui, board::show),
                Tab::Trouble => section(world, ui, trouble::show),
                Tab::Overlays => section(world, ui, overlay::switches),
                Tab::Past => {
                    section(world, ui, breakpoints::switches);
                    section(world, ui, past::show);
                }
            });
        });
    domain::show(world, &context);
}
