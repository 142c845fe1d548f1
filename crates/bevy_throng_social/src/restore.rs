//! Putting ties and conversations back.

use super::{
    Aloof, MAX_TIES, TalkFailure, Ties,
    conversation::{Conversation, Conversations, Course, Update},
    record_v1::{ConversationRecord, Record},
};
use bevy_throng_core::{
    AgentId,
    action::{Failure, IntentHandle},
    state::{Apply, Incoming, LoadError, Restore},
};

pub(super) fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
    incoming.expect_members(&record.ties)?;
    incoming.expect_members(&record.aloof)?;
    let are_few = record.ties.iter().all(|(_, ties)| ties.len() <= MAX_TIES);
    LoadError::unless(are_few, "an agent has too many ties")?;
    Ok(Box::new(move |restore| {
        restore.attach_early(record.ties, |restore, mut ties| {
            ties.retain_mut(|tie| {
                (tie.other, tie.since) = (restore.agent_id(tie.other), restore.past(tie.since));
                tie.other != AgentId::NOBODY
            });
            Ties(ties.into_iter().map(Into::into).collect())
        });
        restore.attach(record.aloof, |_, ()| Aloof);
        let mut endings = Vec::new();
        for saved in &record.conversations {
            resume(restore, saved, &mut endings);
        }
        restore.end_intents(endings);
    }))
}

fn resume(
    restore: &mut Restore,
    saved: &ConversationRecord,
    endings: &mut Vec<(IntentHandle, Failure)>,
) {
    let sides = saved
        .sides
        .map(|side| Some((restore.entity(side?.agent()), restore.intent(side?)?)));
    let errand = saved.errand.and_then(|errand| restore.intent(errand));
    let [Some(host), Some(guest)] = sides else {
        endings.extend(errand.map(|errand| (errand, Failure::Cancelled)));
        endings.extend(
            sides
                .iter()
                .flatten()
                .map(|side| (side.1, TalkFailure::PartnerLeft.into())),
        );
        return;
    };
    let conversation = Conversation {
        number: restore.world.resource::<Conversations>().begun + 1,
        agents: [host.0, guest.0],
        sides: [host.1, guest.1],
        errand,
        course: match saved.course.into() {
            Course::Meeting(deadline) => Course::Meeting(restore.future(deadline)),
            other => other,
        },
        turns: saved.turns,
        due: restore.future(saved.due),
    };
    let mut all = restore.world.resource_mut::<Conversations>();
    all.begun += 1;
    all.store(&mut [Update {
        conversation,
        stored_guest: None,
        end: None,
    }]);
}
