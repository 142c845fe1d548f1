//! The job board: how much work there is, and why nobody does a job.

use crate::{
    DebugUi,
    widgets::{ACCENT, Names, columns, fold, grouped, row},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{
    job::{Hindrance, Items, Job, JobCount, JobKind, Jobs, Stow},
    prelude::*,
};
use std::collections::BTreeMap;

const MOST_LISTED: usize = 12;
/// What reads every job or worker is worked out again after so many ticks.
const TICKS_KEPT: u32 = 10;

#[derive(Default)]
pub(crate) struct Digest {
    /// The tick and the selected job that it was made for.
    made_for: Option<(u32, Option<Entity>)>,
    table: BTreeMap<JobKind, JobCount>,
    untaken: Vec<Entity>,
    reasons: Vec<(Hindrance, usize)>,
}

/// Such as `chop at 3,4`.
pub(crate) fn title(job: &Job) -> String {
    job.cell().map_or_else(
        || job.kind.to_string(),
        |(_, cell)| format!("{} at {cell}", job.kind),
    )
}

pub(crate) fn show(
    InMut(ui): InMut<egui::Ui>,
    (mut digest, mut debug): (Local<Digest>, ResMut<DebugUi>),
    (jobs, items, clock, names): (Jobs, Res<Items>, Res<TickClock>, Names),
    posted: Query<(Entity, &Job)>,
) {
    let selected = debug.selected_job.and_then(|job| posted.get(job).ok());
    let wanted = (clock.tick() / TICKS_KEPT, selected.map(|own| own.0));
    if digest.made_for.replace(wanted) != Some(wanted) {
        let untaken = posted
            .iter()
            .map(|own| own.0)
            .filter(|&job| jobs.workers(job).next().is_none());
        (digest.table, digest.untaken) = (jobs.table(), untaken.take(MOST_LISTED).collect());
        digest.reasons = wanted.1.map(|job| jobs.why_nobody(job)).unwrap_or_default();
    }
    if let Some((entity, job)) = selected {
        ui.heading(title(job));
        row(ui, "Priority", &job.priority.to_string());
        row(
            ui,
            "Done",
            &format!("{:.0}%", jobs.progress(entity).unwrap_or(0.0) * 100.0),
        );
        for stack in items.at(Stow::In(entity)) {
            row(
                ui,
                &format!("Has {}", stack.kind),
                &stack.amount.to_string(),
            );
        }
        jobs.workers(entity)
            .for_each(|worker| names.link(ui, &mut debug, "Taken by", worker));
        for (hindrance, count) in digest.reasons.iter().take(MOST_LISTED) {
            ui.colored_label(
                ACCENT,
                format!("Not for {}: {hindrance}", grouped(*count as u64)),
            );
        }
        ui.separator();
    }
    if digest.table.is_empty() {
        ui.label("No job is posted.");
    } else {
        columns(ui, "", &["posted", "open", "workers"]);
    }
    for (kind, count) in &digest.table {
        let figures =
            [count.posted, count.open, count.workers].map(|figure| grouped(figure as u64));
        columns(ui, kind.name(), &figures.each_ref().map(String::as_str));
    }
    fold(ui, "Items", |ui| {
        items
            .totals()
            .for_each(|(kind, total)| row(ui, kind.name(), &grouped(total)))
    });
    fold(ui, "Some that nobody has taken", |ui| {
        for (entity, job) in posted.iter_many(&digest.untaken) {
            if ui
                .selectable_label(wanted.1 == Some(entity), title(job))
                .clicked()
            {
                debug.selected_job = Some(entity);
            }
        }
    });
}
