//! What an agent will do, and can.

use super::{
    JobKind, Skill,
    areas::{bounds, everywhere},
    changes,
    names::tag,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    AgentId,
    nav::{Area, Cell},
    spatial::Faction,
};
use std::sync::Arc;

/// Lets an agent take jobs and carry items. Insert another to change it; a job in hand goes on. If it
/// is removed, or the agent despawned, the load falls to the ground.
///
/// The default does every kind of job, anywhere, and carries 10 items. Clones share their lists.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[component(immutable, on_insert = changes::note_worker, on_remove = changes::note_leaver)]
#[non_exhaustive]
#[must_use]
pub struct Worker {
    /// The columns and rows in which it takes jobs, fetches items and stores them. One that has an
    /// area keeps to the zone that it is in. To keep it from walking elsewhere, see [`MapEdit::Toll`](bevy_throng_core::zone::MapEdit::Toll).
    pub area: Option<Area>,
    /// How many items it carries at once; 10.
    pub carries: u32,
    /// Whether it keeps its load when it is interrupted, to store it when it next asks for a job.
    /// By default it drops it.
    pub keeps_load: bool,
    pub(super) talents: Arc<Talents>,
    /// The cells of its area that count, sorted.
    pub(super) cells: Option<Arc<Vec<Cell>>>,
    pub(super) employer: Option<Faction>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Talents {
    /// Sorted by kind.
    pub(super) priorities: Vec<(JobKind, Option<i8>)>,
    pub(super) does_only_those: bool,
    /// Sorted by skill.
    pub(super) skills: Vec<(Skill, u8)>,
}

impl Default for Worker {
    fn default() -> Self {
        Self {
            area: None,
            carries: 10,
            keeps_load: false,
            talents: Arc::default(),
            cells: None,
            employer: None,
        }
    }
}

impl Worker {
    /// One who does no kind of job until it is given a priority for it.
    pub fn specialist() -> Self {
        let mut worker = Self::default();
        Arc::make_mut(&mut worker.talents).does_only_those = true;
        worker
    }

    /// Sets its priority for a kind of job. Higher goes first, and `None` is never.
    pub fn with_priority(
        mut self,
        kind: impl Into<JobKind>,
        priority: impl Into<Option<i8>>,
    ) -> Self {
        set(
            &mut Arc::make_mut(&mut self.talents).priorities,
            kind.into(),
            priority.into(),
        );
        self
    }

    /// Sets its level of a skill.
    pub fn with_skill(mut self, skill: impl Into<Skill>, level: u8) -> Self {
        set(
            &mut Arc::make_mut(&mut self.talents).skills,
            skill.into(),
            level,
        );
        self
    }

    /// Sets its [`area`](Self::area).
    pub fn within(self, area: Area) -> Self {
        let area = Some(area);
        Self {
            area,
            cells: None,
            ..self
        }
    }

    /// Its area is these cells alone, each on its level. [`area`](Self::area) becomes the box round them.
    pub fn within_cells(self, cells: impl IntoIterator<Item = Cell>) -> Self {
        let mut cells = Vec::from_iter(cells);
        cells.sort_unstable();
        cells.dedup();
        let area = bounds(cells.iter().copied()).unwrap_or(Area::around(Cell::default(), 0));
        Self {
            area: Some(area),
            cells: Some(Arc::new(cells)),
            ..self
        }
    }

    /// It takes this faction's jobs and uses its items and storage, whichever it is of itself.
    pub fn working_for(self, faction: Faction) -> Self {
        let employer = Some(faction);
        Self { employer, ..self }
    }

    /// Whether a cell is in its area.
    #[inline]
    pub fn covers(&self, cell: Cell) -> bool {
        self.area.is_none()
            || self.bounds().contains(cell.on_level(0))
                && (self.cells.as_ref()).is_none_or(|cells| cells.binary_search(&cell).is_ok())
    }

    /// The faction that it works for, if it is of this one.
    #[inline]
    pub(super) fn faction(&self, own: Option<&Faction>) -> Option<Faction> {
        self.employer.or(own.copied())
    }

    /// Its priority for a kind of job, or `None` if it never does that.
    #[inline]
    pub fn priority(&self, kind: JobKind) -> Option<i8> {
        let listed = self.talents.priorities.iter().find(|own| own.0 == kind);
        listed.map_or((!self.talents.does_only_those).then_some(0), |own| own.1)
    }

    /// Its level of a skill; 0.
    pub fn skill(&self, skill: Skill) -> u8 {
        self.talents
            .skills
            .iter()
            .find(|own| own.0 == skill)
            .map_or(0, |own| own.1)
    }

    /// Its area on level 0, or else everything.
    #[inline]
    pub(super) fn bounds(&self) -> Area {
        let flat = |area: Area| Area::new(area.min.on_level(0), area.max);
        self.area.map_or(everywhere(), flat)
    }

    /// One for each skill, one for each kind with its priority, and that of the empty name for the kinds that are not listed.
    pub(super) fn tags(&self) -> u64 {
        let listed = self
            .talents
            .priorities
            .iter()
            .filter_map(|own| Some(tag(own.0.name(), own.1?)));
        let skills = self
            .talents
            .skills
            .iter()
            .filter(|own| own.1 > 0)
            .map(|own| own.0.tag());
        listed.chain(skills).fold(
            tag("", 0) * u64::from(!self.talents.does_only_those),
            |all, one| all | one,
        )
    }

    /// Each priority that it has. Some may come more than once.
    pub(super) fn levels(&self) -> impl Iterator<Item = i8> {
        let listed = self.talents.priorities.iter().filter_map(|own| own.1);
        listed.chain((!self.talents.does_only_those).then_some(0))
    }
}

/// Names one of a worker's requests. The order is that of the ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    pub(super) id: AgentId,
    pub(super) number: u8,
    pub(super) agent: Entity,
}

fn set<K: Ord + Copy, V>(list: &mut Vec<(K, V)>, key: K, value: V) {
    match list.binary_search_by_key(&key, |known| known.0) {
        Ok(known) => list[known].1 = value,
        Err(place) => list.insert(place, (key, value)),
    }
}
