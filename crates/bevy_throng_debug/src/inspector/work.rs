//! A worker's job and load, and why it does not do another job.

use crate::{
    DebugUi,
    board::title,
    widgets::{ACCENT, fold, row},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::job::{Duty, Items, Job, Jobs, Stow, Worker};

pub(super) fn show(
    InMut(ui): InMut<egui::Ui>,
    mut debug: ResMut<DebugUi>,
    (jobs, items): (Jobs, Res<Items>),
    (workers, posted): (Query<(), With<Worker>>, Query<&Job>),
) {
    let Some(worker) = debug.selected.filter(|&agent| workers.contains(agent)) else {
        return;
    };
    fold(ui, "Work", |ui| {
        match jobs.duty(worker) {
            Some(Duty::Job(job)) => {
                if posted
                    .get(job)
                    .is_ok_and(|own| ui.link(title(own)).clicked())
                {
                    debug.inspect_job(job);
                }
            }
            Some(Duty::Haul(kind, amount, Stow::Cell(_, cell))) => {
                _ = ui.label(format!("Hauls {amount} {kind} to {cell}"))
            }
            Some(Duty::Haul(kind, amount, _)) => {
                _ = ui.label(format!("Hauls {amount} {kind} to a container"))
            }
            Some(Duty::Consume(kind, amount)) => _ = ui.label(format!("Uses up {amount} {kind}")),
            _ if jobs.is_waiting(worker) => {
                _ = ui.label("It has asked for a job, and none is for it.")
            }
            _ => _ = ui.label("It is not looking for work."),
        }
        for stack in items.at(Stow::Carried(worker)) {
            row(
                ui,
                &format!("Carries {}", stack.kind),
                &stack.amount.to_string(),
            );
        }
        if let Some(job) = debug.selected_job
            && let (Ok(own), Some(hindrance)) = (posted.get(job), jobs.why_not(worker, job))
        {
            ui.colored_label(ACCENT, format!("Not {}: {hindrance}", title(own)));
        }
    });
}
