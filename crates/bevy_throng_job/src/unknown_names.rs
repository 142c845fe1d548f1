//! Telling [`UnknownNames`] which kinds and skills exist, and which are asked for.

use super::{Job, JobKind, Storage, Worker};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{NameKind, UnknownNames};

pub(super) fn check_job(
    inserted: On<Insert, Job>,
    jobs: Query<&Job, Allow<Disabled>>,
    mut names: ResMut<UnknownNames>,
) {
    let Ok(job) = jobs.get(inserted.entity) else {
        return;
    };
    names.declare(&NameKind::JOB, job.kind.name());
    for (item, _) in &job.yields {
        names.declare(&NameKind::ITEM, item.name());
    }
    for (item, _) in &job.needs {
        names.mention(&NameKind::ITEM, item.name());
    }
    if let Some((skill, _)) = job.skill {
        names.mention(&NameKind::SKILL, skill.name());
    }
}

pub(super) fn check_worker(
    inserted: On<Insert, Worker>,
    workers: Query<&Worker, Allow<Disabled>>,
    mut names: ResMut<UnknownNames>,
) {
    let Ok(Worker { talents, .. }) = workers.get(inserted.entity) else {
        return;
    };
    for (skill, _) in &talents.skills {
        names.declare(&NameKind::SKILL, skill.name());
    }
    for (kind, _) in &talents.priorities {
        names.mention(&NameKind::JOB, kind.name());
    }
}

pub(super) fn check_storage(
    inserted: On<Insert, Storage>,
    storages: Query<&Storage, Allow<Disabled>>,
    mut names: ResMut<UnknownNames>,
) {
    names.declare(&NameKind::JOB, JobKind::haul().name());
    let filter = storages.get(inserted.entity).map(|own| &own.filter);
    for item in filter.into_iter().flatten().flatten() {
        names.mention(&NameKind::ITEM, item.name());
    }
}
