//! A job as a game posts it.

use super::{ItemKind, JobKind, Skill, areas::point, changes};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_platform::hash::FixedHasher;
use bevy_throng_core::{
    nav::{Area, Cell, Terrain},
    spatial::Faction,
    state::ModelId,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::{hash::BuildHasher, time::Duration};

/// A job covers at most so many cells a side.
const LARGEST_SIDE: u16 = 32;

/// Sorted by kind, each once, and none of them zero.
pub(super) type Amounts = SmallVec<[(ItemKind, u32); 1]>;

pub(super) fn add_to(amounts: &mut Amounts, kind: ItemKind, amount: u32) {
    match amounts.binary_search_by_key(&kind, |known| known.0) {
        Ok(known) => amounts[known].1 = amounts[known].1.saturating_add(amount),
        Err(place) if amount > 0 => amounts.insert(place, (kind, amount)),
        Err(_) => {}
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum JobSite {
    Cells(Entity, Area),
    Agent(Entity),
}

/// An entity that is a piece of work. It is done from within one cell of its target.
///
/// The board despawns it at the end of the tick in which it is [done](JobDone). Despawn it to cancel
/// it, which drops what has been brought to it. Insert `Disabled` to suspend it, or another `Job` to
/// change it: that keeps its workers and its progress if only the priority differs.
#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(immutable, on_insert = changes::note_job, on_remove = changes::note_job)]
#[require(ModelId)]
#[must_use]
pub struct Job {
    /// What it is.
    pub kind: JobKind,
    /// It is added to a worker's own priority for the kind, and the highest sum goes first; 0.
    pub priority: i8,
    pub(super) site: JobSite,
    pub(super) millis: u32,
    pub(super) room: u16,
    pub(super) skill: Option<(Skill, u8)>,
    pub(super) faction: Option<Faction>,
    pub(super) owner: Option<Entity>,
    pub(super) needs: Amounts,
    pub(super) yields: Amounts,
    pub(super) leaves: Option<Terrain>,
    pub(super) repeats: bool,
}

impl Job {
    /// A job at a cell, which may be closed. It takes no time, and has room for one.
    pub fn new(kind: impl Into<JobKind>, zone: Entity, cell: Cell) -> Self {
        Self::at(kind.into(), JobSite::Cells(zone, point(cell)))
    }

    /// A job at an agent, wherever that goes. It is despawned if the agent is.
    pub fn on_agent(kind: impl Into<JobKind>, agent: Entity) -> Self {
        Self::at(kind.into(), JobSite::Agent(agent))
    }

    pub(super) fn at(kind: JobKind, site: JobSite) -> Self {
        Self {
            kind,
            priority: 0,
            site,
            millis: 0,
            room: 1,
            skill: None,
            faction: None,
            owner: None,
            needs: Amounts::new(),
            yields: Amounts::new(),
            leaves: None,
            repeats: false,
        }
    }

    /// It is on all these cells of its zone, as a building is, and is worked from beside any of them.
    /// More than 32 cells a side are logged as an error, and cut to that. A job at an agent stays there.
    pub fn covering(self, area: Area) -> Self {
        let JobSite::Cells(zone, _) = self.site else {
            return self;
        };
        let Area { min, max } = Area::new(area.min, area.max);
        let limit = Area::around(min, LARGEST_SIDE - 1);
        if !limit.contains(max) {
            tracing::error!(
                "the job from {min} to {max} is over 32 cells a side, and is cut to that"
            );
        }
        let site = JobSite::Cells(zone, Area::new(min, limit.nearest_to(max)));
        Self { site, ..self }
    }

    /// Sets its [`priority`](Self::priority).
    pub fn with_priority(self, priority: i8) -> Self {
        Self { priority, ..self }
    }

    /// It takes one worker this long. Progress is kept when a worker leaves.
    pub fn taking(self, time: Duration) -> Self {
        let millis = u32::try_from(time.as_millis()).unwrap_or(u32::MAX);
        Self { millis, ..self }
    }

    /// So many can work at it at once. While it lacks items, it takes one.
    pub fn with_room(self, room: u16) -> Self {
        Self { room, ..self }
    }

    /// Only for a worker who has at least this level of a skill.
    pub fn needing_skill(self, skill: impl Into<Skill>, level: u8) -> Self {
        let skill = Some((skill.into(), level));
        Self { skill, ..self }
    }

    /// Only for workers of this faction.
    pub fn for_faction(self, faction: Faction) -> Self {
        let faction = Some(faction);
        Self { faction, ..self }
    }

    /// Only for this worker.
    pub fn for_owner(self, worker: Entity) -> Self {
        let owner = Some(worker);
        Self { owner, ..self }
    }

    /// Its worker first brings these items, which are used up when it is done. It is offered only
    /// to one who can reach all that is missing.
    pub fn needing(mut self, item: impl Into<ItemKind>, amount: u32) -> Self {
        add_to(&mut self.needs, item.into(), amount);
        self
    }

    /// It makes these items: on its cell, or at the worker's feet if that is closed.
    pub fn yielding(mut self, item: impl Into<ItemKind>, amount: u32) -> Self {
        add_to(&mut self.yields, item.into(), amount);
        self
    }

    /// Its cells become this terrain. If that closes off a space of up to 4,096 cells, the jobs in there
    /// are done first, and everybody leaves before it is finished.
    pub fn leaving(self, terrain: Terrain) -> Self {
        let leaves = Some(terrain);
        Self { leaves, ..self }
    }

    /// It begins again each time that it is done, as a recipe at a workbench does.
    pub fn repeating(self) -> Self {
        let repeats = true;
        Self { repeats, ..self }
    }

    /// Its zone and its top left cell, unless it is at an agent.
    pub fn cell(&self) -> Option<(Entity, Cell)> {
        self.area().map(|(zone, area)| (zone, area.min))
    }

    /// Its zone and its cells, unless it is at an agent.
    pub fn area(&self) -> Option<(Entity, Area)> {
        match self.site {
            JobSite::Cells(zone, area) => Some((zone, area)),
            JobSite::Agent(_) => None,
        }
    }

    /// Tells whether another that takes its place differs in more than the priority.
    pub(super) fn fingerprint(&self) -> u64 {
        FixedHasher.hash_one(self.clone().with_priority(0))
    }
}

pub(super) type JobQuery<'w, 's> = Query<'w, 's, &'static Job, Allow<Disabled>>;

/// Where the board reads jobs, of which it keeps no copy.
pub(super) trait JobSource {
    fn job(&self, entity: Entity) -> Option<&Job>;
}

impl JobSource for JobQuery<'_, '_> {
    #[inline]
    fn job(&self, entity: Entity) -> Option<&Job> {
        self.get(entity).ok()
    }
}

impl JobSource for World {
    fn job(&self, entity: Entity) -> Option<&Job> {
        self.get(entity)
    }
}

/// Sent when a job is done. Read it in [`Sense`](bevy_throng_core::ThrongSystems::Sense) or `Think`: the job's
/// entity still exists then, and no save can come between.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobDone {
    /// The job.
    pub job: Entity,
    /// Its kind.
    pub kind: JobKind,
    /// Who has finished it.
    pub worker: Entity,
    /// Its zone.
    pub zone: Entity,
    /// Its top left cell.
    pub cell: Cell,
}

impl bevy_throng_core::state::SavedMessage for JobDone {
    const NAME: &'static str = "job.done";
}
