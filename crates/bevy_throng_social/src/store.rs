//! The store of ties and conversations.

use super::{
    Aloof, MAX_TIES, Talk, Ties,
    conversation::{Conversations, Course},
    record_v1::{ConversationRecord, CourseRecord, Record, TieRecord},
    ties::FadingTie,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    action::Action,
    brain::{ActionKinds, Brain, IntentPool, Turn},
    ensure, same_fields, same_variants,
    state::{Apply, Capture, Incoming, LoadError, Store, component_bytes},
};

pub(super) struct SocialStore;

same_fields!(
    FadingTie,
    TieRecord {
        other,
        strength,
        since
    }
);
same_variants!(Course, CourseRecord { Invited, Meeting(deadline), Talking(turns) });

impl Store for SocialStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
        "social".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let all = capture
            .is_first_stretch()
            .then(|| capture.world.resource::<Conversations>());
        let conversations = all.into_iter().flat_map(Conversations::oldest_first);
        let is_member = |&agent: &Entity| capture.member(agent).is_some();
        let conversations = conversations
            .filter(|conversation| conversation.agents.iter().any(is_member))
            .map(|conversation| ConversationRecord {
                sides: conversation.sides.map(|side| capture.intent(side)),
                errand: conversation
                    .errand
                    .and_then(|errand| capture.intent(errand)),
                course: conversation.course.into(),
                turns: conversation.turns,
                due: conversation.due,
            });
        Record {
            conversations: conversations.collect(),
            ties: capture.rows(|_, _, ties: &Ties| ties.0.iter().map(|&tie| tie.into()).collect()),
            aloof: capture.marked::<Aloof>(),
        }
    }

    fn forget(world: &mut World) {
        *world.resource_mut() = Conversations::default();
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn bytes(world: &World) -> usize {
        component_bytes(world, |ties: &Ties| {
            ties.0.capacity() * size_of::<FadingTie>()
        }) + world.resource::<Conversations>().bytes()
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
                    .is_some_and(|intent| intent.agent() == agent);
                ensure!(
                    is_there && known.insert(side),
                    "conversation {number} has only one side"
                );
            }
            known.extend(conversation.errand);
        }
        let kinds = world.resource::<ActionKinds>();
        for (handle, intent) in pool.live() {
            let is_social = kinds.owner_of(&intent) == Conversations::NAME
                || kinds.name_of(&intent) == Talk::NAME && intent.state().is_running();
            let name = kinds.name_of(&intent);
            ensure!(
                !is_social || known.contains(&handle),
                "a `{name}` belongs to no conversation"
            );
        }
        Ok(())
    }
}
