//! What the player of the colony can do.

use super::{
    marks::{LOGS_OF_A_BED, Labour, Office, Overseen, TRADES},
    raids::blow,
};
use bevy_ecs::prelude::*;
use bevy_throng::{
    job::{Items, JobOrders, Storage, Stow, Worker},
    prelude::*,
    state::ModelId,
};
use serde::{Deserialize, Serialize};

/// The longest side of what one command covers.
const LONGEST_SIDE: u16 = 128;

/// One thing that the player of the colony does.
// Saves hold the position of a variant, so new ones go last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ColonyCommand {
    /// Plans on each cell of an area that suits. Walls go round its edge, and a door takes the place
    /// of a planned wall. Mining takes a bed apart at once, for its logs.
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
    Send(Vec<AgentId>, Cell),
    /// They attack this agent.
    Attack(Vec<AgentId>, AgentId),
    /// Has the settlement play itself, or takes back all that its overseer has planned.
    Overseer(bool),
    /// The next raid comes now.
    Raid,
}

pub(crate) fn obey(
    In(command): In<ColonyCommand>,
    mut office: Office,
    (zones, items, agents): (Res<Zones>, Res<Items>, Agents),
    (workers, storages): (
        Query<(&Worker, Has<Drafted>)>,
        Query<(Entity, &Storage, &ModelId)>,
    ),
    mut orders: Orders,
) {
    let zone = office.colony.zone;
    let Some((grid, home)) = zones.grid(zone).zip(office.colony.settlements.first()) else {
        return;
    };
    let clip = |Area { min, max }| {
        grid.size()
            .clip(Area::new(min, max))
            .and_then(|area| area.intersection(Area::around(area.min, LONGEST_SIDE - 1)))
    };
    let cells = |area| clip(area).into_iter().flat_map(Area::cells);
    let squad = |ids: Vec<AgentId>| {
        Vec::from_iter(
            ids.into_iter()
                .filter_map(|id| Some(agents.by_id(id)?.entity))
                .filter(|&agent| workers.contains(agent)),
        )
    };
    let mut storages = Vec::from_iter(&storages);
    storages.sort_by_key(|own| own.2);
    match command {
        ColonyCommand::Plan(labour, area) => {
            let Area { min, max } = clip(area).unwrap_or(area);
            for cell in cells(area).filter(|cell| {
                labour != Labour::Wall
                    || [min.x, max.x].contains(&cell.x)
                    || [min.y, max.y].contains(&cell.y)
            }) {
                match (labour, office.marks.at(cell)) {
                    (Labour::Door, Some((_, Labour::Wall))) => office.cancel(cell),
                    (Labour::Mine, Some((_, Labour::Rest))) => {
                        office.cancel(cell);
                        orders.add_items(Stow::Cell(zone, cell), "log", LOGS_OF_A_BED);
                    }
                    // What the overseer has planned too is the player's from now on.
                    (_, Some((mark, planned))) if is_same_work(labour, planned) => {
                        office.commands.entity(mark).try_remove::<Overseen>();
                    }
                    _ => {}
                }
                office.plan(grid, labour, cell, 0);
            }
        }
        ColonyCommand::Stockpile(area) => clip(area)
            .into_iter()
            .for_each(|area| _ = office.commands.spawn(Storage::stockpile(zone, area))),
        ColonyCommand::Cancel(area) => {
            for cell in cells(area) {
                if office
                    .marks
                    .at(cell)
                    .is_some_and(|mark| mark.1 != Labour::Rest)
                {
                    office.cancel(cell);
                }
            }
            for (entity, storage, _) in storages {
                let Some(hole) = clip(area).and_then(|area| area.intersection(storage.area()))
                else {
                    continue;
                };
                office.commands.entity(entity).try_despawn();
                for part in around(storage.area(), hole) {
                    let part = office.commands.spawn(storage.clone().covering(part)).id();
                    if office.overseen.contains(entity) {
                        office.sign(part, 0);
                    }
                }
            }
        }
        ColonyCommand::Forbid(area) => {
            let stacks = || {
                cells(area)
                    .map(|cell| Stow::Cell(zone, cell))
                    .flat_map(|stow| items.at(stow).iter().map(move |stack| (stow, stack)))
            };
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
            let (drafted, others): (Vec<_>, Vec<_>) = squad(ids)
                .into_iter()
                .partition(|&agent| workers.get(agent).is_ok_and(|own| own.1));
            drafted.iter().for_each(|&agent| orders.stop(agent));
            let _ = orders.march(drafted, March::to(cell).running());
            if let Some((&worker, (job, _))) = others.first().zip(office.marks.at(cell)) {
                orders.force_job(worker, job);
            }
        }
        ColonyCommand::Attack(ids, foe) => {
            for (agent, foe) in squad(ids)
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

fn is_same_work(wanted: Labour, planned: Labour) -> bool {
    wanted == planned || wanted == Labour::Sow && matches!(planned, Labour::Grow | Labour::Reap)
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
