//! Stopping time in the tick in which something happens.

use crate::{
    DebugUi, Tab, ZoneViews,
    state::is_open,
    widgets::{Names, fold},
};
use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_throng::{action::Timeline, plan::FactValue, prelude::*, spatial::Nearby};

/// What was last seen, since each change stops time once.
#[derive(Resource, Default)]
pub(crate) struct Breakpoints {
    failed_in_tick: Option<u32>,
    fact: Option<((Entity, &'static str), FactValue)>,
    visitors: Option<((Entity, Cell), Vec<Entity>)>,
    /// The next click in the world chooses the cell.
    is_choosing_cell: bool,
}

pub(crate) fn plugin(app: &mut App) {
    let pause = || {
        (
            has_failed.pipe(pause_if),
            has_fact_changed.pipe(pause_if),
            has_anyone_entered.pipe(pause_if),
        )
            .chain()
            .run_if(is_open)
    };
    app.init_resource::<Breakpoints>()
        .add_systems(Update, pause().after(crate::time::step).before(PoseSystems))
        // A frame can hold many ticks, so each tick is checked too.
        .add_systems(AfterTick, pause())
        .add_systems(
            EguiPrimaryContextPass,
            choose_cell
                .before(crate::panel::show)
                .after(crate::picking::select_clicked)
                .in_set(crate::DebugUiSystems),
        );
}

fn pause_if(In(is_hit): In<bool>, mut time: ResMut<Time<Virtual>>, mut fixed: ResMut<Time<Fixed>>) {
    if is_hit {
        time.pause();
        // Or the ticks that this frame still owes would run past it.
        let owed = fixed.overstep();
        fixed.discard_overstep(owed);
    }
}

fn has_failed(
    debug: Res<DebugUi>,
    timelines: Query<&Timeline>,
    mut seen: ResMut<Breakpoints>,
) -> bool {
    let Some(timeline) = debug.selected.and_then(|agent| timelines.get(agent).ok()) else {
        return false;
    };
    let mut failures = timeline
        .entries()
        .filter(|entry| matches!(entry.outcome, Some(Err(failure)) if !failure.is_disturbance()));
    let latest = failures.next_back().map(|entry| entry.tick);
    std::mem::replace(&mut seen.failed_in_tick, latest) != latest
        && latest.is_some()
        && debug.pauses_on_failure
}

fn has_fact_changed(
    debug: Res<DebugUi>,
    minds: Option<Minds>,
    mut seen: ResMut<Breakpoints>,
) -> bool {
    let now = debug
        .selected
        .zip(debug.pauses_on_fact)
        .and_then(|(agent, fact)| {
            let (_, value) = minds?.facts(agent).into_iter().find(|own| own.0 == fact)?;
            Some(((agent, fact), value))
        });
    let before = std::mem::replace(&mut seen.fact, now);
    before
        .zip(now)
        .is_some_and(|(before, now)| before.0 == now.0 && before.1 != now.1)
}

fn has_anyone_entered(
    mut debug: ResMut<DebugUi>,
    nearby: Nearby,
    mut seen: ResMut<Breakpoints>,
) -> bool {
    let now = debug.pauses_on_cell.map(|(zone, cell)| {
        (
            (zone, cell),
            Vec::from_iter(nearby.within(zone, cell, 0).iter().map(|one| one.entity)),
        )
    });
    let before = std::mem::replace(&mut seen.visitors, now.clone());
    let both = before.zip(now).filter(|(before, now)| before.0 == now.0);
    let newcomer =
        both.and_then(|(before, now)| now.1.into_iter().find(|one| !before.1.contains(one)));
    newcomer.map(|agent| debug.inspect(agent)).is_some()
}

fn choose_cell(
    mut contexts: EguiContexts,
    views: ZoneViews,
    mut debug: ResMut<DebugUi>,
    mut breakpoints: ResMut<Breakpoints>,
) {
    if let Ok(context) = contexts.ctx_mut()
        && breakpoints.is_choosing_cell
        && !context.is_pointer_over_egui()
        && let Some(click) = context.input(|input| {
            input
                .pointer
                .interact_pos()
                .filter(|_| input.pointer.primary_clicked())
        })
    {
        debug.pauses_on_cell = views.iter().find_map(|view| {
            Some((
                view.zone(),
                view.cell_at(click, view.top_level().unwrap_or(0))?,
            ))
        });
        (breakpoints.is_choosing_cell, debug.tab) = (false, Tab::Past);
    }
}

pub(crate) fn switches(
    InMut(ui): InMut<egui::Ui>,
    (mut debug, mut breakpoints): (ResMut<DebugUi>, ResMut<Breakpoints>),
    (minds, names): (Option<Minds>, Names),
) {
    fold(ui, "Pause when", |ui| {
        ui.checkbox(&mut debug.pauses_on_failure, "the selected agent fails");
        let facts = debug
            .selected
            .zip(minds)
            .map(|(agent, minds)| minds.facts(agent));
        ui.horizontal(|ui| {
            ui.label("this fact of it changes:");
            let menu = egui::ComboBox::from_id_salt("fact")
                .selected_text(debug.pauses_on_fact.unwrap_or("none"));
            menu.show_ui(ui, |ui| {
                ui.selectable_value(&mut debug.pauses_on_fact, None, "none");
                for (fact, _) in facts.into_iter().flatten() {
                    ui.selectable_value(&mut debug.pauses_on_fact, Some(fact), fact);
                }
            });
        });
        let mut is_on = breakpoints.is_choosing_cell || debug.pauses_on_cell.is_some();
        let label = match debug.pauses_on_cell {
            Some((zone, cell)) => format!("anyone enters {cell} of {}", names.zone(zone)),
            None if is_on => "anyone enters the cell that you click next".into(),
            None => "anyone enters a cell".into(),
        };
        if ui.checkbox(&mut is_on, label).changed() {
            (breakpoints.is_choosing_cell, debug.pauses_on_cell) = (is_on, None);
        }
    });
}
