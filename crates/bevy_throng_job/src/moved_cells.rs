//! Jobs, storage, items and workers' areas stay on their floors when a bake gives those other cells.

use super::{Job, Storage, Stow, Worker, dispatcher::Dispatcher, job::JobSite, stack::Lot};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{Position, state::ModelId, zone::CellsMoved};

pub(super) fn follow(
    moved: On<CellsMoved>,
    mut dispatcher: Dispatcher,
    jobs: Query<(&ModelId, Entity, &Job), Allow<Disabled>>,
    storages: Query<(Entity, &Storage), Allow<Disabled>>,
    workers: Query<(Entity, &Worker, &Position), Allow<Disabled>>,
    mut commands: Commands,
) {
    let mut jobs = Vec::from_iter(&jobs);
    jobs.sort_unstable_by_key(|own| own.0);
    for (_, entity, job) in jobs {
        if let JobSite::Cells(zone, area) = job.site
            && zone == moved.zone
            && moved.area(area) != area
        {
            // What has been brought would be dropped at the old cell, after the items have moved.
            dispatcher.call_off_workers(entity);
            (dispatcher.items).spill(Stow::In(entity), Stow::Cell(zone, area.min));
            let mut job = job.clone();
            job.site = JobSite::Cells(zone, moved.area(area));
            commands.entity(entity).insert(job);
        }
    }
    move_items(&mut dispatcher, &moved);
    for (entity, storage) in storages.iter().filter(|own| own.1.zone == moved.zone) {
        let area = moved.area(storage.area);
        if area != storage.area {
            (commands.entity(entity)).insert(storage.clone().covering(area));
        }
    }
    for (entity, worker, _) in workers.iter().filter(|own| own.2.zone() == moved.zone) {
        let new = match (&worker.cells, worker.area) {
            (Some(cells), _) => (worker.clone()).within_cells(cells.iter().map(|&c| moved.cell(c))),
            (None, Some(area)) => worker.clone().within(moved.area(area)),
            (None, None) => continue,
        };
        if (new.area, &new.cells) != (worker.area, &worker.cells) {
            commands.entity(entity).insert(new);
        }
    }
}

fn move_items(dispatcher: &mut Dispatcher, moved: &CellsMoved) {
    let on_the_move = |dispatcher: &Dispatcher| {
        let cells = dispatcher
            .items
            .piles
            .keys()
            .filter_map(|&stow| match stow {
                Stow::Cell(zone, cell) if zone == moved.zone && moved.cell(cell) != cell => {
                    Some(cell)
                }
                _ => None,
            });
        let mut cells = Vec::from_iter(cells);
        cells.sort_unstable();
        cells
    };
    let stow = |cell| Stow::Cell(moved.zone, cell);
    for cell in on_the_move(dispatcher) {
        dispatcher.call_off_users(stow(cell));
    }
    // All are counted first, since one pile may move onto the old cell of another.
    let lots = on_the_move(dispatcher).into_iter().flat_map(|cell| {
        let stacks = dispatcher.items.at(stow(cell)).iter();
        stacks.map(move |stack| (cell, stack.goods(), stack.amount))
    });
    for (cell, goods, amount) in Vec::from_iter(lots) {
        let (stow, to) = (stow(cell), stow(moved.cell(cell)));
        let lot = Lot {
            stow,
            goods,
            amount,
        };
        dispatcher.items.transfer(lot, to, goods);
    }
}
