//! The conversations that are under way.

use super::{ConversationInfo, Talk};
use crate::action::IntentHandle;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Stage {
    Invited,
    /// The host has until this tick to arrive.
    Meeting(u32),
    /// So many turns have begun.
    Talking(u8),
}

pub(super) struct Conversation {
    /// Host and guest.
    pub(super) agents: [Entity; 2],
    /// The host's talk, and the guest's invitation, chat or own talk. If one ends, so does all.
    pub(super) sides: [IntentHandle; 2],
    /// The host's walk, or the present turn of speech.
    pub(super) errand: Option<IntentHandle>,
    pub(super) stage: Stage,
    pub(super) turns: u8,
    /// When it next needs a look.
    pub(super) due: u32,
}

impl Conversation {
    pub(super) fn is_accepted(&self) -> bool {
        self.stage != Stage::Invited
    }

    pub(super) fn info(&self) -> ConversationInfo {
        let [host, guest] = self.agents;
        let speaker = match self.stage {
            Stage::Talking(turn) => Some(self.agents[usize::from(turn.wrapping_sub(1) % 2)]),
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
    pub(super) all: BTreeMap<u64, Conversation>,
    next_number: u64,
    by_side: HashMap<IntentHandle, u64>,
    agenda: BTreeSet<(u32, u64)>,
    pub(super) seekers: Vec<Seeker>,
}

impl Conversations {
    pub(super) fn new_number(&mut self) -> u64 {
        self.next_number += 1;
        self.next_number
    }

    pub(super) fn put(&mut self, number: u64, conversation: Conversation) {
        self.by_side
            .extend(conversation.sides.map(|side| (side, number)));
        self.agenda.insert((conversation.due, number));
        self.all.insert(number, conversation);
    }

    pub(super) fn take(&mut self, number: u64) -> Option<Conversation> {
        let conversation = self.all.remove(&number)?;
        conversation
            .sides
            .iter()
            .for_each(|side| _ = self.by_side.remove(side));
        self.agenda.remove(&(conversation.due, number));
        Some(conversation)
    }

    pub(super) fn number_of(&self, side: IntentHandle) -> Option<u64> {
        self.by_side.get(&side).copied()
    }

    pub(super) fn of_handle(&self, side: IntentHandle) -> Option<&Conversation> {
        self.all.get(&self.number_of(side)?)
    }

    pub(super) fn next_due(&self, now: u32) -> Option<u64> {
        self.agenda
            .first()
            .filter(|&&(due, _)| due <= now)
            .map(|&(_, number)| number)
    }
}
