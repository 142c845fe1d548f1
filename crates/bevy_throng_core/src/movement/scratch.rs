//! What the passes that move agents keep between them: the floors, and what each thread has gathered.

use super::{
    Stepped,
    hits::SHORT,
    messages::Displacement,
    shortfall::MoveEnd,
    solid::{floor::Floors, rank::Rank},
    steering::layers::CostLayers,
};
use crate::{agent::AgentId, tick::parallel::PerThread};
use bevy_ecs::prelude::*;
use throng_nav::{Route, SearchStats, Searcher, Spot};

#[derive(Resource, Default)]
pub(crate) struct Walks {
    pub(super) threads: PerThread<WalkScratch>,
    pub(crate) floors: Floors,
    pub(super) layers: CostLayers,
    /// Pass by pass, so that each agent's are in order.
    crossings: Vec<Crossing>,
}

impl Walks {
    pub(crate) fn has_crossings(&self) -> bool {
        !self.crossings.is_empty() || self.threads.iter().any(|own| !own.crossings.is_empty())
    }

    pub(super) fn has_displacements(&self) -> bool {
        let mut threads = self.threads.iter();
        threads.any(|own| !own.displacements.is_empty() || !own.solids.unplaced.is_empty())
    }

    /// Has the next intake put a solid agent on the floor, or take it off.
    pub(crate) fn place_later(&mut self, agent: Entity) {
        self.threads.first().solids.unplaced.push(agent);
    }

    /// Those that the spatial index has yet to follow.
    pub(crate) fn crossings(&mut self) -> &mut Vec<Crossing> {
        for scratch in self.threads.iter_mut() {
            self.crossings.append(&mut scratch.crossings);
        }
        &mut self.crossings
    }
}

/// An indexed agent has left its block, or with `from` equal to `to` has changed its size.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub(crate) agent: Entity,
    pub(crate) from: Spot,
    pub(crate) to: Spot,
}

/// What one thread gathers while it moves agents.
#[derive(Default)]
pub(crate) struct WalkScratch {
    pub(super) steps: u64,
    pub(super) trips: u64,
    /// In ticks.
    pub(super) longest_trip: u32,
    pub(super) stepped: Vec<Stepped>,
    /// Rows of the chunk in hand.
    pub(super) arrived: Vec<usize>,
    pub(super) crossings: Vec<Crossing>,
    /// Agents whose routes were read after an edit.
    pub(super) checked: u64,
    pub(super) routes: RouteScratch,
    /// Agents whose routes have changed in a way that steering must follow.
    pub(super) rerouted: Vec<Entity>,
    /// Moves that have succeeded, and may have done so short of their goals.
    pub(super) doubtful_ends: Vec<MoveEnd>,
    pub(super) displacements: Vec<Displacement>,
    pub(super) solids: SolidScratch,
    /// Those who are not solid and have stopped at a gate, with the tick.
    pub(super) at_gates: Vec<(u32, AgentId, Entity)>,
}

#[derive(Default)]
pub(crate) struct RouteScratch {
    pub(super) searcher: Searcher,
    pub(super) counted: SearchStats,
    pub(super) found: Route,
    /// The memory of long routes that have been walked.
    spare: Vec<Route>,
    /// Agents that need more than the parallel pass can do, and whether their move is new.
    pub(super) deferred: Vec<(AgentId, Entity, bool)>,
    /// Agents whose move has changed while they awaited a route.
    pub(super) restless: Vec<Entity>,
    /// Agents that have got a route that is not short.
    pub(super) long: Vec<Entity>,
    pub(super) routes: u64,
}

impl RouteScratch {
    const MOST_SPARE: usize = 1024;

    /// Empties a route, and keeps its memory for another agent.
    #[inline]
    pub(super) fn recycle(&mut self, route: &mut Route) {
        route.clear();
        if route.heap_bytes() > 0 {
            let roomy = std::mem::take(route);
            self.spare
                .extend((self.spare.len() < Self::MOST_SPARE).then_some(roomy));
        }
    }

    /// Every route that an agent is given comes by here.
    #[inline]
    pub(super) fn note(&mut self, agent: Entity, route: &Route) {
        if !route.is_walk_within(SHORT) {
            self.long.push(agent);
        }
    }

    #[inline]
    pub(super) fn hand_over(&mut self, route: &mut Route) {
        if !self.found.fits_inline() && route.heap_bytes() == 0 {
            *route = self.spare.pop().unwrap_or_default();
        }
        route.copy_from(&self.found);
    }
}

/// What one thread gathers for solid agents.
#[derive(Default)]
pub(super) struct SolidScratch {
    /// Those who may have to be put on the floor, or taken off it.
    pub(super) unplaced: Vec<Entity>,
    pub(super) sidesteps: u64,
    pub(super) conflicts: Vec<Conflict>,
    /// Cells that several have asked for.
    pub(super) contested: Vec<Spot>,
}

/// An agent that is due to step and has not. The least goes first.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub(super) rank: (Rank, AgentId),
    pub(super) agent: Entity,
}
