//! What follows from finished jobs, and what grows by itself.

use super::{
    map::is_in_clearing,
    marks::{Labour, Mark, Office},
};
use bevy_ecs::prelude::*;
use bevy_throng::{
    job::{Items, JobDone, Stow},
    movement::Crowd,
    prelude::*,
};

const SECONDS_TO_RIPEN: u32 = 60;
const SECONDS_TO_REGROW: u32 = 150;

pub(super) fn finish(
    mut done: MessageReader<JobDone>,
    marks: Query<&Mark>,
    zones: Res<Zones>,
    mut office: Office,
) {
    let (zone, Some(grid)) = (office.colony.zone, zones.grid(office.colony.zone)) else {
        return;
    };
    for (job, &mark) in done
        .read()
        .filter_map(|done| Some((done.job, marks.get(done.job).ok()?)))
    {
        let Mark {
            labour,
            cell,
            settlement,
        } = mark;
        let number = settlement as usize;
        if labour != Labour::Cook {
            office.forget(cell);
        }
        match labour {
            Labour::Chop => {
                let stands_at = office.colony.after(SECONDS_TO_REGROW);
                office
                    .colony
                    .saplings
                    .push_back((stands_at, cell, settlement));
                office.mark_next(grid, labour, number);
            }
            Labour::Mine => office.mark_next(grid, labour, number),
            Labour::Wall | Labour::Door => office.plan_house(grid, number),
            Labour::Bed => {
                let bed = office.post(Labour::Rest, cell, number);
                office
                    .commands
                    .entity(bed)
                    .insert(Place::new("bed", zone, cell, 1));
                office.plan_house(grid, number);
            }
            Labour::Sow => {
                let crop = (
                    office.colony.after(SECONDS_TO_RIPEN),
                    office.post_after(job, mark, Labour::Grow),
                );
                office.colony.crops.push_back(crop);
            }
            Labour::Reap => _ = office.post_after(job, mark, Labour::Sow),
            Labour::Grow | Labour::Cook | Labour::Rest => {}
        }
    }
}

pub(super) fn grow(
    marks: Query<&Mark>,
    (zones, items, crowd): (Res<Zones>, Res<Items>, Crowd),
    mut office: Office,
    mut orders: Orders,
) {
    let (zone, now) = (office.colony.zone, office.colony.ticks);
    while let Some((_, crop)) = office.colony.crops.pop_front_if(|crop| crop.0 <= now) {
        if let Ok(mark) = marks.get(crop) {
            office.cancel(mark.cell);
            office.post_after(crop, *mark, Labour::Reap);
        }
    }
    while let Some((_, cell, settlement)) = office
        .colony
        .saplings
        .pop_front_if(|sapling| sapling.0 <= now)
    {
        let (Some(grid), Some(own)) = (
            zones.grid(zone),
            office.colony.settlements.get(settlement as usize),
        ) else {
            continue;
        };
        let is_built_on = |near| {
            office
                .marks
                .at(near)
                .is_some_and(|mark| mark.1 != Labour::Chop)
                || grid.terrain(near) == Some(Terrain::DOOR)
        };
        if grid.terrain(cell) != Some(Terrain::GROUND)
            || is_in_clearing(cell, own.camp)
            || Area::around(cell, 1).cells().any(is_built_on)
        {
            continue;
        } else if crowd.occupant(zone, cell).is_some()
            || !items.at(Stow::Cell(zone, cell)).is_empty()
        {
            let later = office.colony.after(SECONDS_TO_REGROW);
            office.colony.saplings.push_back((later, cell, settlement));
            continue;
        }
        orders.edit(zone, MapEdit::Set(cell, Terrain::TREE));
        // An overseer that has run out of trees has fewer marked than it should.
        match own.has_overseer && own.trees.is_empty() {
            true => {
                let mark = office.post(Labour::Chop, cell, settlement as usize);
                office.sign(mark, settlement as usize);
            }
            false => office.colony.settlements[settlement as usize]
                .trees
                .push_back(cell),
        }
    }
}
