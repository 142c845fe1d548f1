//! Putting ties and conversations back.

use super::{
    Aloof, MAX_TIES, Ties,
    conversation::{Conversation, Conversations, Stage},
    record::{ConversationRecord, Record, SocialStore},
};
use crate::{
    Agent,
    action::Failure,
    save::{Apply, LoadError, Restorable, Restore, Source, expect},
    state::Translate,
    tick::Turn,
};

impl Restorable for SocialStore {
    const TURN: Turn = Turn::Social;

    fn prepare(record: Record, source: &Source) -> Result<Apply, LoadError> {
        source.expect_members(&record.ties)?;
        source.expect_members(&record.aloof)?;
        let are_few = record.ties.iter().all(|(_, ties)| ties.len() <= MAX_TIES);
        expect(are_few, "an agent has too many ties")?;
        Ok(Box::new(move |restore| {
            restore.attach_early(record.ties, |restore, mut ties| {
                ties.retain_mut(|tie| {
                    (tie.other, tie.since) = (restore.agent_id(tie.other), restore.past(tie.since));
                    tie.other != Agent::NO_ID
                });
                Ties(ties)
            });
            restore.attach(record.aloof, |_, ()| Aloof);
            record
                .conversations
                .iter()
                .for_each(|saved| resume(restore, saved));
        }))
    }
}

fn resume(restore: &mut Restore, saved: &ConversationRecord) {
    let sides = saved
        .sides
        .map(|side| Some((restore.entity(side?.0), restore.intent(side?)?)));
    let errand = saved.errand.and_then(|errand| restore.intent(errand));
    let [Some(host), Some(guest)] = sides else {
        restore.end(errand, Failure::Cancelled);
        for side in sides {
            restore.end(side.map(|(_, handle)| handle), Failure::PartnerLeft);
        }
        return;
    };
    let conversation = Conversation {
        agents: [host.0, guest.0],
        sides: [host.1, guest.1],
        errand,
        stage: match saved.stage {
            Stage::Meeting(deadline) => Stage::Meeting(restore.future(deadline)),
            other => other,
        },
        turns: saved.turns,
        due: restore.future(saved.due),
    };
    restore
        .world
        .resource_mut::<Conversations>()
        .begin(conversation);
}
