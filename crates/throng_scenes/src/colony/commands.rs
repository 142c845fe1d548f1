//! What the player of the colony can do.

use super::{
    ColonyNews, Estimate, News, Refusal, Snag,
    marks::{Labour, Office, Overseen, TRADES},
    raids::blow,
    refusal::{check_ground, covered},
};
use bevy_ecs::prelude::*;
use bevy_throng::{
    job::{Items, JobOrders, Jobs, Storage, Stow, Worker},
    prelude::*,
    state::ModelId,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One thing that the player of the colony does. One that comes to nothing says why in the [`ColonyNews`].
// Saves hold the position of a variant, so new ones go last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ColonyCommand {
    /// Plans on each cell of an area that suits. Walls go round its edge, and a door takes the place
    /// of a wall. Mining takes a bed apart at once, for its logs.
    Plan(Labour, Area),
    /// Draws a stockpile for all goods.
    Stockpile(Area),
    /// Takes away the plans, the fields and the stockpile cells of an area. What is built stays.
    Cancel(Area),
    /// Forbids the items of an area, or allows them if all are forbidden.
    Forbid(Area),
    /// Sets these colonists' priority for one of the [`TRADES`]. `None` is never.
    Prioritise(Vec<AgentId>, u8, Option<i8>),
    /// Drafts them, or lets them go.
    Draft(Vec<AgentId>, bool),
    /// Those who are drafted go there. The first of the others does the job that is there.
    /// With no ids it is for all who are drafted.
    Send(Vec<AgentId>, Cell),
    /// They attack this agent. With no ids it is for all who are drafted.
    Attack(Vec<AgentId>, AgentId),
    /// Has the settlement play itself, or takes back all that its overseer has planned.
    Overseer(bool),
    /// The next raid comes now.
    Raid,
}

pub(crate) fn obey(
    In(command): In<ColonyCommand>,
    mut office: Office,
    (zones, items, agents, jobs): (Res<Zones>, Res<Items>, Agents, Jobs),
    (workers, storages): (
        Query<(&Worker, Has<Drafted>)>,
        Query<(Entity, &Storage, &ModelId)>,
    ),
    (mut orders, mut news): (Orders, ResMut<ColonyNews>),
) {
    let zone = office.colony.zone;
    let Some((grid, home)) = zones.grid(zone).zip(office.colony.settlements.first()) else {
        return;
    };
    let cells = |area| covered(grid, area).into_iter().flat_map(Area::cells);
    let squad = |ids: Vec<AgentId>| {
        Vec::from_iter(
            ids.into_iter()
                .filter_map(|id| Some(agents.by_id(id)?.entity))
                .filter(|&agent| workers.contains(agent)),
        )
    };
    let is_drafted = |agent: &Entity| workers.get(*agent).is_ok_and(|own| own.1);
    let squad_or_drafted = |ids: Vec<AgentId>| match ids.is_empty() {
        true => Vec::from_iter(home.colonists.iter().copied().filter(is_drafted)),
        false => squad(ids),
    };
    let mut storages = Vec::from_iter(&storages);
    storages.sort_by_key(|own| own.2);
    let mut refuse = |why| news.tell(News::Refused(why));
    match command {
        ColonyCommand::Plan(labour, area) => {
            let estimate = Estimate::of(labour, area, grid, &office.marks);
            report(&estimate, &mut news);
            // What the overseer has planned too is the player's from now on.
            for (mark, _) in estimate.kept.iter().filter_map(|&at| office.marks.at(at)) {
                office.commands.entity(mark).try_remove::<Overseen>();
            }
            for cell in estimate.new {
                let is_bed = office.marks.at(cell).is_some_and(|it| it.1 == Labour::Rest);
                office.cancel(cell);
                match Labour::Bed.cost().filter(|_| is_bed) {
                    Some((good, amount)) => orders.add_items(Stow::Cell(zone, cell), good, amount),
                    None => _ = office.post(labour, cell, 0),
                }
            }
        }
        ColonyCommand::Stockpile(area) => {
            storages.retain(|own| !office.overseen.contains(own.0));
            let check = |cell| match storages.iter().any(|own| own.1.area().contains(cell)) {
                true => Err(Refusal::Already),
                false => check_ground(Labour::Bed, cell, grid),
            };
            match covered(grid, area).map(|area| (area, check(area.min))) {
                None => refuse(Refusal::OffMap),
                Some((area, Err(why))) if area.cells().all(|at| check(at).is_err()) => refuse(why),
                Some((area, _)) => _ = office.commands.spawn(Storage::stockpile(zone, area)),
            }
        }
        ColonyCommand::Cancel(area) => {
            let mut has_cancelled = false;
            for cell in cells(area) {
                let planned = office.marks.at(cell).map(|mark| mark.1);
                if !matches!(planned, None | Some(Labour::Rest | Labour::Cook)) {
                    office.cancel(cell);
                    has_cancelled = true;
                }
            }
            for (entity, storage, _) in storages {
                let hole = covered(grid, area).and_then(|area| area.intersection(storage.area()));
                let Some(hole) = hole else {
                    continue;
                };
                has_cancelled = true;
                office.commands.entity(entity).try_despawn();
                for part in around(storage.area(), hole) {
                    let part = office.commands.spawn(storage.clone().covering(part)).id();
                    if office.overseen.contains(entity) {
                        office.sign(part, 0);
                    }
                }
            }
            if !has_cancelled {
                refuse(Refusal::NothingToCancel);
            }
        }
        ColonyCommand::Forbid(area) => {
            let stacks = || {
                cells(area)
                    .map(|cell| Stow::Cell(zone, cell))
                    .flat_map(|stow| items.at(stow).iter().map(move |stack| (stow, stack)))
            };
            if stacks().all(|(_, stack)| stack.amount == 0) {
                return refuse(Refusal::NoGoods);
            }
            let forbids = stacks().any(|(_, stack)| !stack.is_forbidden && stack.amount > 0);
            stacks().for_each(|(stow, stack)| orders.forbid(stow, stack.kind, forbids));
        }
        ColonyCommand::Prioritise(ids, trade, priority) => {
            for agent in squad(ids) {
                if let (Ok((worker, _)), Some(&trade)) =
                    (workers.get(agent), TRADES.get(usize::from(trade)))
                {
                    office
                        .commands
                        .entity(agent)
                        .try_insert(worker.clone().with_priority(trade, priority));
                }
            }
        }
        ColonyCommand::Draft(ids, is_drafted) => {
            for agent in squad(ids) {
                match is_drafted {
                    true => office.commands.entity(agent).try_insert(Drafted),
                    false => office.commands.entity(agent).try_remove::<Drafted>(),
                };
                orders.stop(agent);
            }
        }
        ColonyCommand::Send(ids, cell) => {
            let (drafted, others): (Vec<_>, Vec<_>) =
                squad_or_drafted(ids).into_iter().partition(is_drafted);
            let job = office.marks.at(cell);
            let job = job.filter(|mark| !matches!(mark.1, Labour::Grow | Labour::Rest));
            match (others.first(), job) {
                (Some(&worker), Some((job, _))) => {
                    let hindrance = jobs.why_not(worker, job);
                    // Forcing a job overcomes the others.
                    if let Some(snag @ (Snag::NoWay | Snag::Lacks(..) | Snag::ShutsIn)) =
                        hindrance.and_then(|hindrance| Snag::of(hindrance, false))
                    {
                        news.tell(News::CannotWork(snag));
                    }
                    orders.force_job(worker, job);
                }
                _ if !drafted.is_empty() => {}
                (Some(_), None) => refuse(Refusal::NotDrafted),
                (None, _) => refuse(Refusal::NobodyChosen),
            }
            drafted.iter().for_each(|&agent| orders.stop(agent));
            let _ = orders.march(drafted, March::to(cell).running());
        }
        ColonyCommand::Attack(ids, foe) => {
            let squad = squad_or_drafted(ids);
            if squad.is_empty() {
                refuse(Refusal::NobodyChosen);
            }
            for (agent, foe) in squad
                .into_iter()
                .filter_map(|agent| Some((agent, agents.by_id(foe)?.entity)))
            {
                let charge = Task::sequence([
                    GoTo::new(foe).within(1).running().into(),
                    Task::new(blow()).target(foe),
                ]);
                let _ = orders.start(agent, charge.replacing().keeping_agent());
            }
        }
        ColonyCommand::Overseer(is_on) if is_on != home.has_overseer => {
            let area = home.area;
            office.colony.settlements[0].has_overseer = is_on;
            if is_on {
                office.colony.settlements[0].houses_planned = 0;
                office.oversee(grid, 0);
            } else {
                let marked = Vec::from_iter(
                    area.cells()
                        .filter_map(|cell| Some((cell, office.marks.at(cell)?)))
                        .filter(|(_, mark)| office.overseen.contains(mark.0)),
                );
                marked.iter().for_each(|&(cell, _)| office.cancel(cell));
                for (stockpile, ..) in storages {
                    if office.overseen.contains(stockpile) {
                        office.commands.entity(stockpile).try_despawn();
                    }
                }
                let home = &mut office.colony.settlements[0];
                for (cell, (_, labour)) in marked {
                    match labour {
                        Labour::Chop => home.trees.push_front(cell),
                        Labour::Mine if grid.terrain(cell) == super::map::rock(grid) => {
                            home.rocks.push_front(cell)
                        }
                        _ => {}
                    }
                }
            }
        }
        ColonyCommand::Raid if home.wolves.is_empty() => office.colony.settlements[0].raid_at = 0,
        ColonyCommand::Overseer(_) | ColonyCommand::Raid => {}
    }
}

/// Tells of each reason for which a plan leaves cells out.
fn report(estimate: &Estimate, news: &mut ColonyNews) {
    let mut reasons = BTreeMap::<_, usize>::new();
    for &(_, why) in &estimate.refused {
        *reasons.entry(why).or_default() += 1;
    }
    if estimate.new.is_empty() && reasons.is_empty() {
        news.tell(News::Refused(Refusal::Already));
    }
    for (why, cells) in reasons {
        news.tell(match estimate.new.len() + estimate.kept.len() {
            0 => News::Refused(why),
            _ => News::LeftOut(cells, why),
        });
    }
}

/// What is left of an area above, below, left and right of a hole in it.
fn around(whole: Area, hole: Area) -> impl Iterator<Item = Area> {
    // Each with the first column or row that is beyond it.
    let edges = |Area { min, max }| [[min.x, max.x + 1], [min.y, max.y + 1]];
    let [[left, right], [top, bottom]] = edges(whole);
    let [[hole_left, hole_right], rows @ [hole_top, hole_bottom]] = edges(hole);
    let parts = [
        ([left, right], [top, hole_top]),
        ([left, right], [hole_bottom, bottom]),
        ([left, hole_left], rows),
        ([hole_right, right], rows),
    ];
    let cell = move |x, y| Cell::new(x, y).on_level(whole.min.level);
    let parts = parts
        .into_iter()
        .filter(|(x, y)| x[0] < x[1] && y[0] < y[1]);
    parts.map(move |(x, y)| Area::new(cell(x[0], y[0]), cell(x[1] - 1, y[1] - 1)))
}
