//! The conversations that are under way.

use super::{ConversationInfo, Talk};
use crate::action::IntentHandle;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Course {
    Invited,
    /// The host has until this tick to arrive.
    Meeting(u32),
    /// So many turns have begun.
    Talking(u8),
}

#[derive(Clone, Copy)]
pub(super) struct Conversation {
    /// Host and guest.
    pub(super) agents: [Entity; 2],
    /// The host's talk, and the guest's invitation, chat or own talk. If one ends, so does all.
    pub(super) sides: [IntentHandle; 2],
    /// The host's walk, or the present turn of speech.
    pub(super) errand: Option<IntentHandle>,
    pub(super) course: Course,
    pub(super) turns: u8,
    /// When it next needs a look.
    pub(super) due: u32,
}

impl Conversation {
    pub(super) fn is_accepted(&self) -> bool {
        self.course != Course::Invited
    }

    pub(super) fn info(&self) -> ConversationInfo {
        let [host, guest] = self.agents;
        let speaker = match self.course {
            Course::Talking(turn) => Some(self.agents[usize::from(turn.wrapping_sub(1) % 2)]),
            _ => None,
        };
        ConversationInfo {
            host,
            guest,
            speaker,
        }
    }
}

/// A talk that has just started, and who might be its partner.
pub(super) struct Seeker {
    pub(super) agent: Entity,
    pub(super) handle: IntentHandle,
    pub(super) talk: Talk,
    /// The partner that it was aimed at.
    pub(super) wanted: Option<Entity>,
    /// With their weights, in order of id.
    pub(super) candidates: Vec<(Entity, u32)>,
}

#[derive(Resource, Default)]
pub(super) struct Conversations {
    /// By a number that follows the order of their beginning.
    all: HashMap<u64, Conversation>,
    next_number: u64,
    by_side: HashMap<IntentHandle, u64>,
    /// Which need a look in which tick. Some have ended since.
    agenda: BTreeMap<u32, Vec<u64>>,
    pub(super) seekers: Vec<Seeker>,
}

impl Conversations {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn oldest_first(&self) -> impl Iterator<Item = &Conversation> {
        let mut all: Vec<_> = self
            .all
            .iter()
            .map(|(&number, one)| (number, one))
            .collect();
        all.sort_unstable_by_key(|&(number, _)| number);
        all.into_iter().map(|(_, conversation)| conversation)
    }

    pub(super) fn begin(&mut self, conversation: Conversation) {
        self.next_number += 1;
        self.put(self.next_number, conversation);
    }

    /// Stores a conversation that is new, or that [`take_due`](Self::take_due) has given.
    pub(super) fn put(&mut self, number: u64, conversation: Conversation) {
        let old = self.all.insert(number, conversation).map(|old| old.sides);
        if old != Some(conversation.sides) {
            old.iter()
                .flatten()
                .for_each(|side| _ = self.by_side.remove(side));
            self.by_side
                .extend(conversation.sides.map(|side| (side, number)));
        }
        self.agenda
            .entry(conversation.due)
            .or_default()
            .push(number);
    }

    pub(super) fn remove(&mut self, number: u64) -> Option<Conversation> {
        let conversation = self.all.remove(&number)?;
        conversation
            .sides
            .iter()
            .for_each(|side| _ = self.by_side.remove(side));
        Some(conversation)
    }

    pub(super) fn number_of(&self, side: IntentHandle) -> Option<u64> {
        self.by_side.get(&side).copied()
    }

    pub(super) fn of_handle(&self, side: IntentHandle) -> Option<&Conversation> {
        self.all.get(&self.number_of(side)?)
    }

    /// Copies of those that need a look, by tick and then by age. Each must be put or removed.
    pub(super) fn take_due(&mut self, now: u32) -> Vec<(u64, Conversation)> {
        let mut due = Vec::new();
        while let Some(first) = self
            .agenda
            .first_entry()
            .filter(|first| *first.key() <= now)
        {
            let mut numbers = first.remove();
            numbers.sort_unstable();
            due.extend(
                numbers
                    .iter()
                    .filter_map(|number| Some((*number, *self.all.get(number)?))),
            );
        }
        due
    }
}
