//! Putting walkers back.

use super::{
    ClaimsCell, Motion,
    claims::Claims,
    hits::SHORT,
    long_routes::LongRoutes,
    motion::{MotionFlags, Stride},
    record_v1::Record,
    settle_on_open_cell,
    walkers::Walkers,
};
use crate::{
    action::{Failure, alarm::MoveDue},
    state::{Apply, Incoming, LoadError, Restore},
    tick::SUBTICKS,
    zone::Zones,
};
use bevy_ecs::prelude::*;

pub(super) fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
    let is_counted = record.agents.len() == incoming.agents();
    LoadError::unless(is_counted, "the walkers do not match the agents")?;
    incoming.expect_members(&record.claims)?;
    let row = (incoming.extent.subject.0 as usize).checked_sub(1);
    if let Some(((zone, cell), saved)) = incoming
        .extent
        .landing
        .zip(row.and_then(|row| record.agents.get(row)))
        && let Some(grid) = incoming.world.resource::<Zones>().grid(zone)
    {
        if !grid.size().contains(cell) {
            return Err(LoadError::OffMap(cell));
        } else if !grid.is_open(saved.class, cell) {
            return Err(LoadError::Closed(cell));
        }
    }
    Ok(Box::new(|restore| apply(restore, record)))
}

fn apply(restore: &mut Restore, Record { agents, claims }: Record) {
    let (is_whole, shift) = (restore.is_whole(), restore.shift() * SUBTICKS as i64);
    let wakes: Vec<_> = agents.iter().map(|saved| restore.due(saved.wake)).collect();
    let motions = restore
        .agents
        .iter()
        .zip(agents)
        .map(|((_, position), mut saved)| {
            let mut flags = MotionFlags::empty();
            flags.set(MotionFlags::RUNNING, saved.is_running);
            flags.set(MotionFlags::AWAITING, saved.is_awaiting && is_whole);
            flags.set(MotionFlags::STALE, saved.is_stale && is_whole);
            saved.stride.end = saved.stride.end.saturating_add_signed(shift);
            Motion {
                // It may name maps by the ids of another world.
                route: if is_whole {
                    saved.route.into()
                } else {
                    Default::default()
                },
                stride: match restore.is_moved {
                    true => Stride::standing(position.cell()),
                    false => saved.stride.into(),
                },
                pace: saved.pace,
                speed: saved.speed,
                class: saved.class,
                flags,
                nook: 0,
            }
        });
    restore.stage(Vec::from_iter(motions));
    for &(agent, spot) in claims.iter().filter(|_| is_whole) {
        if let (agent, Some(spot)) = (restore.entity(agent), spot) {
            restore.world.resource_mut::<Claims>().stand(agent, spot);
        }
    }
    restore.attach(claims, |_, _| ClaimsCell);
    restore.finally(move |restore| {
        let agents: Vec<_> = (0..wakes.len()).map(|row| restore.agent(row)).collect();
        if !is_whole {
            let _ = restore
                .world
                .run_system_cached_with(set_out_again, (agents, restore.is_moved));
            return;
        }
        for &agent in &agents {
            let motion = restore.world.get::<Motion>(agent);
            if motion.is_some_and(|motion| !motion.route.is_walk_within(SHORT)) {
                restore.world.resource_mut::<LongRoutes>().note(agent);
            }
        }
        let mut dues = restore.world.query::<&mut MoveDue>();
        for (agent, wake) in agents.into_iter().zip(wakes) {
            let due = dues.get_mut(restore.world, agent);
            due.into_iter().for_each(|mut due| due.0 = wake);
        }
    });
}

fn set_out_again(
    In((agents, is_moved)): In<(Vec<Entity>, bool)>,
    mut walkers: Walkers,
    zones: Res<Zones>,
) {
    for agent in agents {
        walkers.with(&zones, agent, |actor, legs, ground| {
            actor.void_route();
            if is_moved {
                actor.end_move(Err(Failure::Teleported));
                actor.wake_brain();
            }
            if legs.position.is_placed() {
                settle_on_open_cell(ground, actor, legs);
            }
        });
    }
}
