//! The record of ties and conversations.

use super::{
    Aloof, MAX_TIES, Ties,
    conversation::{Conversations, Stage},
    ties::Stored,
};
use crate::{
    action::{Owner, kinds::ActionKinds, pool::IntentPool},
    state::{Capture, IntentRef, Rows, Store, ensure},
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

pub(super) struct SocialStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) ties: Rows<Vec<Stored>>,
    pub(super) aloof: Rows<()>,
    /// Oldest first.
    pub(super) conversations: Vec<ConversationRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ConversationRecord {
    /// `None` for one who is not in the save.
    pub(super) sides: [Option<IntentRef>; 2],
    pub(super) errand: Option<IntentRef>,
    pub(super) stage: Stage,
    pub(super) turns: u8,
    pub(super) due: u32,
}

impl Store for SocialStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "social".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let conversations = capture.world.resource::<Conversations>().oldest_first();
        let is_member = |&agent: &Entity| capture.member(agent).is_some();
        let conversations = conversations
            .filter(|conversation| conversation.agents.iter().any(is_member))
            .map(|conversation| ConversationRecord {
                sides: conversation.sides.map(|side| capture.intent(side)),
                errand: conversation
                    .errand
                    .and_then(|errand| capture.intent(errand)),
                stage: conversation.stage,
                turns: conversation.turns,
                due: conversation.due,
            });
        Record {
            conversations: conversations.collect(),
            ties: capture.rows(|_, _, ties: &Ties| ties.0.clone()),
            aloof: capture.marked::<Aloof>(),
        }
    }

    fn check(world: &mut World) -> Result<(), String> {
        let too_many = world
            .query::<&Ties>()
            .iter(world)
            .any(|ties| ties.0.len() > MAX_TIES);
        ensure!(!too_many, "an agent has too many ties");
        let (conversations, pool) = (
            world.resource::<Conversations>(),
            world.resource::<IntentPool>(),
        );
        let mut known = HashSet::new();
        for (number, conversation) in conversations.oldest_first().enumerate() {
            for (agent, side) in conversation.agents.into_iter().zip(conversation.sides) {
                let is_there = pool
                    .resolve(side)
                    .is_some_and(|intent| intent.agent == agent);
                ensure!(
                    is_there && known.insert(side),
                    "conversation {number} has only one side"
                );
            }
            known.extend(conversation.errand);
        }
        let kinds = world.resource::<ActionKinds>();
        let talk = kinds.find("talk");
        for (handle, intent) in pool.live() {
            let is_social = intent.owner == Owner::Social
                || Some(intent.kind) == talk && intent.state.is_running();
            let name = kinds.get(intent.kind).name;
            ensure!(
                !is_social || known.contains(&handle),
                "a `{name}` belongs to no conversation"
            );
        }
        Ok(())
    }
}
