//! One agent in a parallel pass, and what the pass hands on.

use super::{Actor, Brain};
use crate::{
    action::Failure,
    agent::{AgentId, Position},
    movement::{Motion, random_cell},
    tick::parallel::PerThread,
    zone::Zones,
};
use bevy_ecs::{prelude::*, system::SystemParam};
use std::ops::{Deref, DerefMut};
use throng_nav::{Area, Cell};

type Decided<B> = (AgentId, Entity, <B as Brain>::Decision);

/// The agent that is being thought for. It dereferences to its [`Actor`].
pub struct Thinker<'a, B: Brain> {
    /// Its intents.
    pub actor: Actor<'a>,
    /// Where it is.
    pub position: &'a Position,
    /// Its route, speed and class.
    pub motion: &'a Motion,
    /// This thread's own.
    pub scratch: &'a mut B::Scratch,
    pub(super) decided: &'a mut Vec<Decided<B>>,
}

impl<B: Brain> Thinker<'_, B> {
    /// Hands something on to [`Decisions`]. That is how a think changes anything but its own agent.
    #[inline]
    pub fn decide(&mut self, decision: B::Decision) {
        self.decided
            .push((self.actor.id(), self.actor.entity(), decision));
    }

    /// A uniformly random other cell within a range, which it can reach.
    #[inline]
    pub fn random_cell(&mut self, zones: &Zones, range: u16) -> Result<Cell, Failure> {
        self.random_cell_around(zones, self.position.cell(), range)
    }

    /// The same within a range of any cell of its zone. On a grid with heights, that is on any level.
    #[inline]
    pub fn random_cell_around(
        &mut self,
        zones: &Zones,
        centre: Cell,
        range: u16,
    ) -> Result<Cell, Failure> {
        self.random_cell_of(zones, (Area::around(centre, range), true))
    }

    /// The same in any area of its zone, and on that area's level.
    #[inline]
    pub fn random_cell_in(&mut self, zones: &Zones, area: Area) -> Result<Cell, Failure> {
        self.random_cell_of(zones, (area, false))
    }

    #[inline]
    fn random_cell_of(&mut self, zones: &Zones, area: (Area, bool)) -> Result<Cell, Failure> {
        let view = zones.view(self.position.spot.map, self.motion.class);
        let view = view.ok_or(Failure::NoSuchClass)?;
        random_cell(view, self.position.cell(), area, self.actor.rng())
    }
}

impl<'a, B: Brain> Deref for Thinker<'a, B> {
    type Target = Actor<'a>;

    fn deref(&self) -> &Actor<'a> {
        &self.actor
    }
}

impl<B: Brain> DerefMut for Thinker<'_, B> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.actor
    }
}

pub(super) struct Workspace<B: Brain> {
    pub(super) scratch: B::Scratch,
    pub(super) decided: Vec<Decided<B>>,
}

impl<B: Brain> Default for Workspace<B> {
    fn default() -> Self {
        Self {
            scratch: B::Scratch::default(),
            decided: Vec::new(),
        }
    }
}

/// Made on first use, since the number of threads may not be set when the brain is added.
#[derive(Resource)]
pub(super) struct Workspaces<B: Brain>(pub(super) Option<PerThread<Workspace<B>>>);

impl<B: Brain> Workspaces<B> {
    pub(super) fn get(&mut self) -> &mut PerThread<Workspace<B>> {
        self.0.get_or_insert_default()
    }
}

/// What a brain's thinks have [decided](Thinker::decide). Drain them in a system right after the one
/// that thinks, since no save holds them.
#[derive(SystemParam)]
pub struct Decisions<'w, 's, B: Brain> {
    workspaces: ResMut<'w, Workspaces<B>>,
    sorted: Local<'s, Vec<Decided<B>>>,
}

impl<B: Brain> Decisions<'_, '_, B> {
    /// Each with its agent, in order of id and then of deciding, whatever the threads did.
    pub fn drain(&mut self) -> impl Iterator<Item = (Entity, B::Decision)> {
        for workspace in self.workspaces.get().iter_mut() {
            self.sorted.append(&mut workspace.decided);
        }
        self.sorted.sort_by_key(|&(id, ..)| id);
        self.sorted
            .drain(..)
            .map(|(_, agent, decision)| (agent, decision))
    }
}
