//! What the board knows of one job.

use super::{
    ItemKind, Items, Job, JobKind, Skill, Stow, job::Amounts, saving::Saving, worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{TickClock, nav::Area, spatial::Faction, state::ModelId};
use smallvec::SmallVec;
use std::{cmp::Reverse, sync::Arc};

/// What the jobs of one list have in common, so that a worker is tested against it once.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Terms {
    pub(super) kind: JobKind,
    pub(super) priority: i8,
    pub(super) repeats: bool,
    pub(super) has_had_turn: bool,
    pub(super) has_owner: bool,
    pub(super) skill: Option<(Skill, u8)>,
    pub(super) faction: Option<Faction>,
    pub(super) missing: Amounts,
}

/// The lesser goes first.
pub(super) type Rank = (Reverse<i16>, bool);

impl Terms {
    pub(super) fn of_hauling() -> Self {
        Self {
            kind: JobKind::haul(),
            priority: 0,
            repeats: false,
            has_had_turn: false,
            has_owner: false,
            skill: None,
            faction: None,
            missing: Amounts::new(),
        }
    }

    /// For a worker who has this priority for the kind.
    pub(super) fn rank(&self, own: i8) -> Rank {
        (
            Reverse(i16::from(own) + i16::from(self.priority)),
            self.has_had_turn,
        )
    }

    /// Items are saved up for the higher.
    pub(super) fn urgency(&self) -> (i8, bool) {
        (self.priority, !self.repeats)
    }

    pub(super) fn lacks(&self, kind: ItemKind) -> Option<u32> {
        self.missing
            .iter()
            .find(|need| need.0 == kind)
            .map(|need| need.1)
    }
}

pub(super) struct Posting {
    pub(super) id: ModelId,
    pub(super) fingerprint: u64,
    /// Its zone and cells, as last seen. `None` while its agent is in no zone.
    pub(super) place: Option<(Entity, Area)>,
    /// In ticks.
    pub(super) progress: u32,
    /// Earliest first.
    pub(super) workers: SmallVec<[Ticket; 1]>,
    pub(super) forced_on: Option<Entity>,
    /// While finishing it would shut somebody in, or cut off the job that it awaits.
    pub(super) paused_until: Option<u32>,
    /// It outlasts the pause, so that two never wait for each other by turns.
    pub(super) awaits: Option<Entity>,
    pub(super) is_frozen: bool,
    /// It repeats and has just been done, so its equals go first.
    pub(super) has_had_turn: bool,
    pub(super) saving: Saving,
    /// When those two are next looked at.
    pub(super) review_at: Option<u32>,
    /// The key of its list, if it is on offer.
    pub(super) listed: Option<Arc<Terms>>,
}

impl Posting {
    pub(super) fn new(id: ModelId, job: &Job, clock: &TickClock) -> Self {
        let is_reviewed = job.repeats || !job.needs.is_empty();
        Self {
            id,
            fingerprint: job.fingerprint(),
            place: job.area(),
            progress: 0,
            workers: SmallVec::new(),
            forced_on: None,
            paused_until: None,
            awaits: None,
            is_frozen: false,
            has_had_turn: false,
            saving: Saving::default(),
            review_at: is_reviewed.then(|| Saving::default().due(clock, job.area())),
            listed: None,
        }
    }

    pub(super) fn terms(&self, entity: Entity, job: &Job, items: &Items) -> Terms {
        let left = |&(kind, amount): &(ItemKind, u32)| {
            (
                kind,
                amount.saturating_sub(items.amount(Stow::In(entity), kind)),
            )
        };
        Terms {
            kind: job.kind,
            priority: job.priority,
            repeats: job.repeats,
            has_had_turn: self.has_had_turn,
            has_owner: job.owner.is_some(),
            skill: job.skill,
            faction: job.faction,
            missing: job
                .needs
                .iter()
                .map(left)
                .filter(|left| left.1 > 0)
                .collect(),
        }
    }

    pub(super) fn has_room(&self, job: &Job, terms: &Terms) -> bool {
        let room = if terms.missing.is_empty() {
            job.room
        } else {
            job.room.min(1)
        };
        self.workers.len() < room.into()
    }

    /// Its terms, if it should be on offer.
    pub(super) fn offer(&self, entity: Entity, job: &Job, items: &Items) -> Option<Terms> {
        let is_open = !self.is_frozen
            && self.place.is_some()
            && self.forced_on.is_none()
            && self.paused_until.is_none()
            && self.workers.len() < job.room.into();
        let terms = is_open.then(|| self.terms(entity, job, items));
        terms.filter(|terms| self.has_room(job, terms))
    }
}
