//! The read facade.

use super::Activity;
use crate::{
    action::{
        Gesture, IntentHandle, IntentInfo, Slot, Slots, TaskInfo, group::Groups, intent::Intent,
        kinds::ActionKinds, pool::IntentPool,
    },
    agent::{Agent, AgentId, Position, Roster},
    movement::Motion,
    tick::TickClock,
    zone::Zones,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemParam};
use throng_nav::Cell;

/// Who an agent is and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentInfo {
    /// Its stable id.
    pub id: AgentId,
    /// Its entity.
    pub entity: Entity,
    /// Its zone.
    pub zone: Entity,
    /// Its model cell.
    pub cell: Cell,
}

/// A part of the list of agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    /// How many to pass over.
    pub skip: usize,
    /// How many to give; 256 by default.
    pub take: usize,
}

impl Default for Page {
    fn default() -> Self {
        Self { skip: 0, take: 256 }
    }
}

/// Reads agents and what they are doing. It can share a system with [`Orders`](crate::Orders).
/// An agent is listed from the tick after it was spawned, and not while it is disabled.
#[derive(SystemParam)]
pub struct Agents<'w, 's> {
    roster: Res<'w, Roster>,
    pool: Res<'w, IntentPool>,
    kinds: Res<'w, ActionKinds>,
    groups: Res<'w, Groups>,
    clock: Res<'w, TickClock>,
    rows: Query<'w, 's, (&'static Agent, &'static Position, &'static Slots)>,
    frozen: Query<'w, 's, &'static Agent, With<Disabled>>,
    motions: Query<'w, 's, &'static Motion>,
    zones: Res<'w, Zones>,
}

impl Agents<'_, '_> {
    /// How many agents there are.
    pub fn len(&self) -> usize {
        self.roster.len() - self.frozen.iter().filter_map(Agent::id).count()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The agent of an entity.
    pub fn get(&self, entity: Entity) -> Option<AgentInfo> {
        let (agent, position, _) = self.rows.get(entity).ok()?;
        Some(AgentInfo {
            id: agent.id()?,
            entity,
            zone: position.zone(),
            cell: position.cell(),
        })
    }

    /// The agent of an id.
    pub fn by_id(&self, id: AgentId) -> Option<AgentInfo> {
        self.get(self.roster.get(id)?)
    }

    /// Every agent, in order of id.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = AgentInfo> {
        self.roster
            .iter()
            .filter_map(|(_, entity)| self.get(entity))
    }

    /// One page of [`iter`](Self::iter).
    pub fn page(&self, page: Page) -> impl Iterator<Item = AgentInfo> {
        let is_any_frozen = !self.frozen.is_empty();
        let listed = self
            .roster
            .iter()
            .filter(move |&(_, entity)| !is_any_frozen || !self.frozen.contains(entity));
        listed
            .skip(page.skip)
            .take(page.take)
            .filter_map(|(_, entity)| self.get(entity))
    }

    /// What the agent is doing now, in one word.
    pub fn activity(&self, agent: Entity) -> Option<Activity> {
        let ((own, position, slots), motion) =
            (self.rows.get(agent).ok()?, self.motions.get(agent).ok()?);
        own.id()?;
        let view = self.zones.view(position.spot.map, motion.class);
        let mut intents = self.pool.list(slots.head).map(|(_, intent)| intent);
        let takes_slots =
            |intent: &Intent| !intent.is_move() && self.kinds.get(intent.kind).slots != 0;
        Some(if !view.is_some_and(|view| view.is_open(position.cell())) {
            Activity::Stranded
        } else if self.is_stunned(agent) {
            Activity::Stunned
        } else if motion.is_stepping(self.clock.tick()) || !motion.route.is_empty() {
            Activity::Walking
        } else if motion.is_awaiting_route() {
            Activity::AwaitingRoute
        } else if intents.any(|intent| intent.state.is_running() && takes_slots(&intent)) {
            Activity::Acting
        } else {
            Activity::Idle
        })
    }

    /// What the agent would be seen to do if it stood, for a server that has no poses.
    pub fn gesture(&self, agent: Entity) -> Option<Gesture> {
        let (_, position, slots) = self.rows.get(agent).ok()?;
        Some(Gesture::of(&self.pool, &self.kinds, position, slots))
    }

    /// Every slot that exists, in the order of the bits of [`Slots::busy_mask`].
    pub fn slots(&self) -> &[Slot] {
        &self.kinds.slots
    }

    /// Whether an action of the agent has this slot.
    pub fn is_busy(&self, agent: Entity, slot: Slot) -> bool {
        let row = self.rows.get(agent);
        row.is_ok_and(|(.., slots)| slots.busy & self.kinds.mask(slot) != 0)
    }

    /// Whether the agent is stunned.
    pub fn is_stunned(&self, agent: Entity) -> bool {
        let stunned = self.clock.tick().saturating_add(1)..u32::MAX;
        let row = self.rows.get(agent);
        row.is_ok_and(|(.., slots)| stunned.contains(&slots.held_until))
    }

    /// The agent's running and queued intents, by priority and then by age.
    pub fn intents(&self, agent: Entity) -> impl Iterator<Item = IntentInfo> {
        let head = self.rows.get(agent).ok().and_then(|(.., slots)| slots.head);
        let intents = self.pool.list(head);
        intents.map(|(handle, intent)| {
            IntentInfo::new(handle, &intent, &self.kinds, self.clock.tick())
        })
    }

    /// The parts of an intent that is a task of several.
    pub fn task(&self, handle: IntentHandle) -> Option<TaskInfo> {
        TaskInfo::new(handle, &self.groups, &self.kinds)
    }

    /// The intent of a handle, or `None` if it has ended.
    pub fn intent(&self, handle: IntentHandle) -> Option<IntentInfo> {
        let intent = self.pool.resolve(handle)?;
        Some(IntentInfo::new(
            handle,
            &intent,
            &self.kinds,
            self.clock.tick(),
        ))
    }
}
