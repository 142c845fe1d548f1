//! Beginning a conversation for each new talk. Two who seek together get one.

use super::{
    Talk, TalkFailure,
    conversation::{Conversation, Course, Update},
    errands::{Begin, Move, PER_BATCH, Talks},
    partner::{Matches, Seeker},
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    AgentId, ThrongSettings,
    action::{Slot, Started, Target},
    brain::par_for_each,
    spatial::Nearby,
    state::IntakeReader,
};

pub(super) fn invite(
    mut started: IntakeReader<Started<Talk>>,
    mut all: Talks,
    nearby: Nearby,
    settings: Res<ThrongSettings>,
    mut matches: Local<Matches>,
) {
    if started.is_empty() {
        return;
    }
    let mut seekers = Vec::from_iter(started.read().map(|start| Seeker {
        agent: start.agent,
        handle: start.handle,
        talk: start.action,
        wanted: match start.target {
            Some(Target::Agent(partner)) => Some(partner),
            _ => None,
        },
        spot: None,
        id: AgentId::NOBODY,
        has_friends: false,
        is_sociable: false,
    }));
    let hindering = all.kinds.mask(Slot::LEGS) | all.kinds.mask(Slot::MIND);
    par_for_each(&mut seekers, 256, |own| {
        let found = all
            .actors
            .intent(own.handle)
            .and_then(|_| all.actors.get(own.agent));
        if let Some((slots, (position, _, ties))) = found {
            (own.spot, own.id) = (
                Some(position.spot()),
                all.actors.id(own.agent).unwrap_or(own.id),
            );
            own.has_friends = ties.is_some_and(|ties| !ties.0.is_empty());
            own.is_sociable = ties.is_some() && slots.busy_mask() & hindering == 0;
        }
    });
    seekers.retain(|own| own.spot.is_some());
    let (pairs, mut lonely) = matches.pair(&mut seekers, &all, &nearby, settings.seed);
    let no_partner = Err(TalkFailure::NoPartner.into());
    all.actors.par_for_each(
        &mut lonely,
        |own| Some(own.agent),
        |actor, _, own| actor.end(own.handle, no_partner),
    );
    for pairs in pairs.chunks(PER_BATCH) {
        let moves = pairs.iter().map(|&(host, guest, own_talk)| {
            all.conversations.begun += 1;
            let conversation = Conversation {
                number: all.conversations.begun,
                agents: [host.agent, guest],
                // The host's stands in until the guest has its invitation.
                sides: [host.handle, own_talk.unwrap_or(host.handle)],
                errand: None,
                course: Course::Invited,
                turns: host.talk.turns,
                due: all.clock.tick() + 1,
            };
            Move::new(Update {
                conversation,
                stored_guest: None,
                end: None,
            })
        });
        let mut moves = Vec::from_iter(moves);
        par_for_each(&mut moves, 128, |first| {
            match first.update.conversation.sides {
                [host, guest] if host == guest => first.errands[1].begins = Some(Begin::Invitation),
                _ => all.set_out(first),
            }
        });
        all.carry_out(moves);
    }
}
