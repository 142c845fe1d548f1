//! The parallel pass over the agents of one brain.

use super::{
    Brain, Prefetch, Setback, ThinkData, Thinker,
    register::Authorship,
    thinker::{Workspace, Workspaces},
};
use crate::{
    action::{
        alarm::MoveDue,
        columns::{ActorColumns, ActorData, Chunk},
        owner::Author,
        passes::{Passes, Select},
    },
    agent::{AgentId, Position},
    movement::Motion,
    spatial::Dead,
    tick::{
        due::{Due, Wanted},
        prefetch::{prefetch, staggered},
    },
    zone::Zones,
};
use bevy_ecs::{prelude::*, query::ArchetypeFilter, system::SystemParam};

type Own<B, D> = (
    &'static mut B,
    &'static Position,
    &'static Motion,
    D,
    Option<&'static Dead>,
);
type OwnSlices<'a, B, D> = <Own<B, D> as ThinkData>::Slices<'a>;

/// Thinks for the agents that have the brain `B` and match `F`, on every compute thread, with their
/// further components `D`. Those who are frozen, dead or in no zone are passed over.
///
/// A think changes only its own agent, and reads others through queries that do not overlap `B` and
/// `D`, such as [`Nearby`](crate::spatial::Nearby) and `Query<&Position>`. So its result is the same
/// on any number of threads. It cannot share a system with [`Agents`](crate::Agents).
#[derive(SystemParam)]
pub struct Thinkers<
    'w,
    's,
    B: Brain,
    D: ThinkData + 'static = (),
    F: ArchetypeFilter + 'static = (),
> {
    passes: Passes<'w>,
    agents: Query<'w, 's, (ActorData, Own<B, D>), F>,
    authorship: Res<'w, Authorship<B>>,
    zones: Res<'w, Zones>,
    workspaces: ResMut<'w, Workspaces<B>>,
}

/// Some rows of a table, from which [`Thinkers::think_picked`] picks.
#[non_exhaustive]
pub struct Batch<'a, 'b, B, D: ThinkData> {
    /// Their brains.
    pub brains: &'a [B],
    /// Their positions.
    pub positions: &'a [Position],
    /// Their further components.
    pub data: &'a D::Slices<'b>,
    alarms: &'a [MoveDue],
}

impl<B, D: ThinkData> Batch<'_, '_, B, D> {
    /// Whether the agent has no step to take. It reads one byte.
    #[inline]
    pub fn stands(&self, row: usize) -> bool {
        self.alarms[row].0 == Due::NEVER
    }
}

impl<B: Brain, D: ThinkData + 'static, F: ArchetypeFilter> Thinkers<'_, '_, B, D, F> {
    /// Thinks for those who are due, at next to no cost for the others. `think` returns the tick in
    /// which to think again at the latest, if any.
    ///
    /// An agent is also due when it gets the brain, when the last of the brain's intents ends, and
    /// after a [`Setback`]. A teleport or a long sleep can wake it early.
    pub fn think_due(
        &mut self,
        think: impl Fn(&mut Thinker<B>, &mut B, D::Row<'_>) -> Option<u32> + Sync,
    ) {
        const { assert!(B::SLEEPS, "only a brain that sleeps can be due") };
        let (select, author) = (Select::Think(self.wanted()), self.authorship.0);
        self.visit(select, |chunk, own, rows, workspace, zones| {
            if own.4.is_some() && !B::THINKS_WHEN_DEAD {
                // A revival wakes it.
                return rows
                    .iter()
                    .for_each(|&row| chunk.columns.think_due[row].0 = Due::NEVER);
            }
            for_rows::<B, D>(
                chunk,
                own,
                rows,
                workspace,
                (author, zones),
                |agent, brain, data| {
                    let wake = if agent.position.is_placed() {
                        think(agent, brain, data)
                    } else {
                        // Losing its zone is no fault of the brain's.
                        let setback = &mut agent.actor.slots.setback;
                        *setback = (*setback).min(Some(Setback::Disturbed));
                        None
                    };
                    agent.actor.think_due.0 = Due::after(agent.tick(), wake.unwrap_or(u32::MAX));
                },
            );
        });
    }

    /// Lets `pick` look at every agent, a batch at a time, and thinks for the rows that it lists. It
    /// is for a brain that must keep watch, and can tell from a few bytes that nothing has happened.
    pub fn think_picked(
        &mut self,
        pick: impl Fn(Batch<B, D>, &mut B::Scratch, &mut Vec<usize>) + Sync,
        think: impl Fn(&mut Thinker<B>, &mut B, D::Row<'_>) + Sync,
    ) {
        let author = self.authorship.0;
        self.visit(Select::Chunks, |chunk, own, rows, workspace, zones| {
            if chunk.columns.is_frozen.0 || own.4.is_some() && !B::THINKS_WHEN_DEAD {
                return;
            }
            let (brains, positions, data, alarms) =
                (&*own.0, own.1, &own.3, &*chunk.columns.move_due);
            pick(
                Batch {
                    brains,
                    positions,
                    data,
                    alarms,
                },
                &mut workspace.scratch,
                rows,
            );
            rows.retain(|&row| row < brains.len());
            for_rows::<B, D>(
                chunk,
                own,
                rows,
                workspace,
                (author, zones),
                |agent, brain, data| {
                    if agent.position.is_placed() {
                        think(agent, brain, data);
                    }
                },
            );
        });
    }

    /// Whether this is a further think within one tick, for those whose action has ended late in it.
    pub fn is_again(&self) -> bool {
        self.passes.ledger.is_settling
    }

    /// Those who are due, in no fixed order, if there are more than `count`. It lets a budget choose
    /// among them, and costs next to nothing while there are few.
    pub fn due_if_over(&self, count: usize) -> Option<Vec<(AgentId, &B)>> {
        let tables = || {
            let tables = self.agents.contiguous_iter().into_iter().flatten();
            let awake = tables.filter(|((.., is_frozen), _)| !is_frozen);
            awake.map(|((_, agents, _, _, _, alarms, ..), (brains, ..))| (agents, alarms, brains))
        };
        let wanted = self.wanted();
        if tables().map(|table| table.0.len()).sum::<usize>() <= count
            || tables().map(|table| wanted.count(table.1)).sum::<usize>() <= count
        {
            return None;
        }
        let (mut due, mut rows) = (Vec::new(), Vec::new());
        for (agents, alarms, brains) in tables() {
            wanted.find(alarms, &mut rows);
            due.extend(rows.iter().map(|&row| (agents[row].id, &brains[row])));
        }
        Some(due)
    }

    /// Each thread's scratch, such as to add up what it has counted.
    pub fn scratches(&mut self) -> impl Iterator<Item = &mut B::Scratch> {
        self.workspaces.get().iter_mut().map(|own| &mut own.scratch)
    }

    fn wanted(&self) -> Wanted {
        match self.is_again() {
            true => Wanted::NOW,
            false => Wanted::now_or_at(self.passes.clock.tick()),
        }
    }

    fn visit(
        &mut self,
        select: Select,
        work: impl Fn(&mut Chunk, &mut OwnSlices<B, D>, &mut Vec<usize>, &mut Workspace<B>, &Zones)
        + Sync,
    ) {
        let Ok(tables) = self.agents.contiguous_iter_mut() else {
            return tracing::error!(
                "the brain `{}` cannot think: it names a component in a sparse set",
                B::NAME
            );
        };
        let tables =
            tables.map(|(actors, own)| (ActorColumns::new(actors), Own::<B, D>::slices(own)));
        let zones = &*self.zones;
        self.passes.visit(
            tables,
            select,
            self.workspaces.get(),
            |chunk, own, rows, workspace| work(chunk, own, rows, workspace, zones),
        );
    }
}

#[inline(always)]
fn for_rows<B: Brain, D: ThinkData>(
    chunk: &mut Chunk,
    own: &mut OwnSlices<B, D>,
    rows: &[usize],
    workspace: &mut Workspace<B>,
    (author, zones): (Author, &Zones),
    think: impl Fn(&mut Thinker<B>, &mut B, D::Row<'_>),
) {
    // Many a think asks what is in reach. Neighbours in a table mostly share their ground.
    let ground = rows
        .first()
        .and_then(|&row| zones.view(own.1[row].spot.map, own.2[row].class));
    for [first, second, last] in staggered(rows) {
        if let Some(row) = first {
            chunk.prefetch_agent(row);
            Own::<B, D>::prefetch(own, row);
        }
        if let Some(row) = second {
            chunk.prefetch_first_intent(row);
            own.0[row].prefetch(Prefetch(()));
            if let Some(words) = ground.and_then(|view| view.region_words(own.1[row].cell())) {
                words.into_iter().for_each(prefetch);
            }
        }
        let Some(row) = last else { continue };
        let (brain, position, motion, data, _) = Own::<B, D>::row(own, row);
        let mut actor = chunk.actor(row);
        actor.author = author;
        let (scratch, decided) = (&mut workspace.scratch, &mut workspace.decided);
        think(
            &mut Thinker {
                actor,
                position,
                motion,
                scratch,
                decided,
            },
            brain,
            data,
        );
    }
}
