//! The conversations that are under way.

use super::ConversationInfo;
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    action::{IntentHandle, Outcome},
    brain::ByKey,
};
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
    /// It follows the order of their beginning.
    pub(super) number: u64,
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

#[derive(Resource, Default)]
pub(super) struct Conversations {
    /// By the host's side.
    all: ByKey<IntentHandle, Conversation>,
    /// The host's side of each guest's.
    hosts: ByKey<IntentHandle, IntentHandle>,
    pub(super) begun: u64,
    /// Which need a look in which tick, by number and host's side. Some have ended since.
    agenda: BTreeMap<u32, Vec<(u64, IntentHandle)>>,
}

/// A conversation that is being worked on.
pub(super) struct Update {
    pub(super) conversation: Conversation,
    /// The guest's side under which it is stored, unless it is new.
    pub(super) stored_guest: Option<IntentHandle>,
    pub(super) end: Option<Outcome>,
}

impl Update {
    pub(super) fn of(conversation: Conversation) -> Self {
        Self {
            conversation,
            stored_guest: Some(conversation.sides[1]),
            end: None,
        }
    }
}

impl Conversations {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.all.bytes() + self.hosts.bytes()
    }

    pub(super) fn oldest_first(&self) -> impl Iterator<Item = &Conversation> {
        let mut all = Vec::from_iter(self.all.iter().map(|(_, one)| (one.number, one)));
        all.sort_unstable_by_key(|&(number, _)| number);
        all.into_iter().map(|(_, conversation)| conversation)
    }

    /// Stores those that go on, and forgets those that have ended.
    pub(super) fn store(&mut self, updates: &mut [Update]) {
        self.all.settle(
            updates,
            |own| Some(own.conversation.sides[0]),
            |entry, own| match own.end {
                None => _ = entry.insert(own.conversation),
                Some(_) => _ = entry.and_replace_entry_with(|_, _| None),
            },
        );
        let guest = |own: &Update| own.end.is_none().then_some(own.conversation.sides[1]);
        let old = |own: &Update| own.stored_guest.filter(|&old| Some(old) != guest(own));
        self.hosts.settle(updates, old, |entry, _| {
            _ = entry.and_replace_entry_with(|_, _| None)
        });
        let new = |own: &Update| guest(own).filter(|&new| Some(new) != own.stored_guest);
        self.hosts.settle(updates, new, |entry, own| {
            _ = entry.insert(own.conversation.sides[0])
        });
        for Update {
            conversation: own, ..
        } in updates.iter().filter(|own| own.end.is_none())
        {
            self.agenda
                .entry(own.due)
                .or_default()
                .push((own.number, own.sides[0]));
        }
    }

    pub(super) fn of_handle(&self, side: IntentHandle) -> Option<&Conversation> {
        self.all
            .get(side)
            .or_else(|| self.all.get(*self.hosts.get(side)?))
    }

    /// The hosts' sides of those that need a look, by tick and then by age. Each must be stored again.
    pub(super) fn take_due(&mut self, now: u32) -> Vec<IntentHandle> {
        let mut due = Vec::new();
        while let Some(first) = self
            .agenda
            .first_entry()
            .filter(|first| *first.key() <= now)
        {
            let mut hosts = first.remove();
            hosts.sort_by_key(|&(number, _)| number);
            due.extend(hosts.iter().map(|&(_, host)| host));
        }
        due
    }
}
