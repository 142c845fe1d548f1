//! The record of ties and conversations.

use super::{
    Aloof, MAX_TIES, Ties,
    conversation::{Conversations, Stage},
};
use crate::{
    action::{Owner, kinds::ActionKinds, pool::IntentPool},
    state::{Capture, IntentRef, Store, ensure},
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use serde::{Deserialize, Serialize};

pub(super) struct SocialStore;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    /// Each agent's ties, and whether it is aloof.
    agents: Vec<(Option<Ties>, bool)>,
    next_number: u64,
    conversations: Vec<ConversationRecord>,
}

#[derive(Serialize, Deserialize)]
struct ConversationRecord {
    number: u64,
    sides: [Option<IntentRef>; 2],
    errand: Option<IntentRef>,
    stage: Stage,
    turns: u8,
    due: u32,
}

impl Store for SocialStore {
    const NAME: &'static str = "social";
    type Record = Record;

    fn capture(world: &World, capture: &mut Capture) -> Record {
        let (conversations, agents) = (world.resource::<Conversations>(), capture.agents());
        let records = conversations
            .all
            .iter()
            .map(|(&number, conversation)| ConversationRecord {
                number,
                sides: conversation.sides.map(|side| capture.intent(world, side)),
                errand: conversation
                    .errand
                    .and_then(|errand| capture.intent(world, errand)),
                stage: conversation.stage,
                turns: conversation.turns,
                due: conversation.due,
            });
        let agents = agents.iter().map(|&agent| world.entity(agent));
        Record {
            agents: agents
                .map(|agent| (agent.get::<Ties>().cloned(), agent.contains::<Aloof>()))
                .collect(),
            next_number: conversations.next_number,
            conversations: records.collect(),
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
        for (number, conversation) in &conversations.all {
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
