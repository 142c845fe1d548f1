//! A conversation from the invitation to the last turn.

use super::{
    Chat, Invitation, Talk, TalkFailure,
    conversation::{Course, Update},
    errands::{Begin, Move, PER_BATCH, Talks},
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    AgentId,
    action::{Failure, IntentHandle, Outcome, Slot, Stopped},
    brain::par_for_each,
    state::{Frozen, IntakeReader},
};
use std::cmp::Reverse;

/// Further apart than this, they are no longer talking.
const EARSHOT: u16 = 3;
const PER_JOB: usize = 64;

/// Ends the conversations of which one side has stopped.
pub(super) fn part(
    mut talks: IntakeReader<Stopped<Talk>>,
    mut invitations: IntakeReader<Stopped<Invitation>>,
    mut chats: IntakeReader<Stopped<Chat>>,
    mut all: Talks,
) {
    if talks.is_empty() && invitations.is_empty() && chats.is_empty() {
        return;
    }
    let has_left = TalkFailure::PartnerLeft.into();
    let unanswered = invitations.read().map(|stop| match stop.outcome {
        Err(Failure::TimedOut) => (stop.handle, Failure::TimedOut),
        Err(Failure::Despawned) => (stop.handle, has_left),
        _ => (stop.handle, TalkFailure::Declined.into()),
    });
    let left = talks
        .read()
        .map(|stop| stop.handle)
        .chain(chats.read().map(|stop| stop.handle));
    all.break_off(unanswered.chain(left.map(|side| (side, has_left))));
}

/// To its partner, an agent that is frozen has left.
pub(super) fn leave(frozen: On<Frozen>, mut all: Talks) {
    let intents = all
        .actors
        .with(frozen.entity, |actor| Vec::from_iter(actor.intents()));
    let sides = intents.into_iter().flatten();
    all.break_off(sides.map(|(side, _)| (side, TalkFailure::PartnerLeft.into())));
}

pub(super) fn carry_on(mut all: Talks) {
    let _span = tracing::info_span!("conversations").entered();
    let now = all.clock.tick();
    for hosts in all.conversations.take_due(now).chunks(PER_BATCH) {
        let mut due = Vec::from_iter(hosts.iter().map(|&host| (host, None)));
        par_for_each(&mut Vec::from_iter(due.chunks_mut(PER_JOB)), 1, |job| {
            // In three loops, so that the cache misses of each overlap.
            for (host, next) in job.iter_mut() {
                *next = all
                    .conversations
                    .of_handle(*host)
                    .map(|&own| Move::new(Update::of(own)));
            }
            for own in job
                .iter()
                .flat_map(|own| &own.1)
                .map(|next| &next.update.conversation)
            {
                all.actors
                    .prefetch(own.agents, own.sides.into_iter().chain(own.errand));
            }
            job.iter_mut()
                .flat_map(|own| &mut own.1)
                .for_each(|next| all.decide(next));
        });
        let moves = Vec::from_iter(due.into_iter().filter_map(|(_, next)| next));
        let meetings = moves.iter().filter(|next| next.errands[0].faces.is_some());
        all.counters.add("conversations", meetings.count() as u64);
        all.carry_out(moves);
    }
}

impl Talks<'_, '_> {
    fn break_off(&mut self, sides: impl Iterator<Item = (IntentHandle, Failure)>) {
        let mut sides = Vec::from_iter(sides.map(|(side, failure)| (side, failure, None)));
        par_for_each(&mut sides, 4 * PER_JOB, |(side, _, found)| {
            *found = self.conversations.of_handle(*side)
        });
        // If both sides have stopped, the second finds nothing left to end.
        let moves = sides.into_iter().filter_map(|(_, failure, found)| {
            let mut last = Move::new(Update::of(*found?));
            last.close(Err(failure));
            Some(last)
        });
        self.carry_out(moves.collect());
    }

    fn decide(&self, next: &mut Move) {
        next.update.conversation.due = self.clock.tick() + 1;
        let result = match next.update.conversation.course {
            Course::Invited => self.consider(next),
            Course::Meeting(deadline) => self.meet(next, deadline),
            Course::Talking(turn) => self.take_turn(next, turn),
        };
        if result.is_err() {
            next.close(result);
        }
    }

    fn is_running(&self, handle: IntentHandle) -> bool {
        self.actors
            .intent(handle)
            .is_some_and(|intent| intent.state().is_running())
    }

    /// The guest answers, if the invitation has reached the front of its queue.
    fn consider(&self, next: &mut Move) -> Outcome {
        let (guest, invitation) = (
            next.update.conversation.agents[1],
            next.update.conversation.sides[1],
        );
        if !self.is_running(invitation) {
            return Ok(());
        }
        let (slots, (_, aloof, _)) = self.actors.get(guest).ok_or(TalkFailure::Declined)?;
        let is_busy = |slot| slots.busy_mask() & self.kinds.mask(slot) != 0;
        if aloof.is_some() || is_busy(Slot::SOCIAL) || is_busy(Slot::MIND) {
            return Err(TalkFailure::Declined.into());
        } else if !is_busy(Slot::LEGS) {
            (next.errands[1].begins, next.errands[1].leaves) =
                (Some(Begin::Chat), Some((invitation, Ok(()))));
            self.set_out(next);
        }
        Ok(())
    }

    fn meet(&self, next: &mut Move, deadline: u32) -> Outcome {
        let (clock, own) = (&self.clock, &mut next.update.conversation);
        let is_walking = own
            .errand
            .is_some_and(|walk| self.actors.intent(walk).is_some());
        if clock.tick() >= deadline {
            return Err(Failure::TimedOut);
        } else if is_walking || !self.is_running(own.sides[1]) {
            own.due = clock.tick() + clock.ticks_in_millis(300);
            return Ok(());
        }
        self.take_turn(next, 0)
    }

    /// Ends the turn that is over, and begins number `turn`.
    fn take_turn(&self, next: &mut Move, turn: u8) -> Outcome {
        let own = &mut next.update.conversation;
        let positions = self.positions(own.agents)?;
        if positions[0]
            .distance(&positions[1])
            .is_none_or(|distance| distance > EARSHOT)
        {
            return Err(if turn == 0 {
                Failure::Unreachable
            } else {
                TalkFailure::PartnerLeft.into()
            });
        }
        let (is_last, ids) = (
            turn >= own.turns,
            own.agents.map(|agent| self.actors.id(agent)),
        );
        let finished = own.errand.take().map(|errand| (errand, Ok(())));
        for (side, errand) in next.errands.iter_mut().enumerate() {
            errand.finishes = finished;
            errand.faces = (turn == 0).then(|| (own.sides[side], positions[1 - side].cell()));
            let hearsay = is_last.then(|| self.best_friend(own.agents[1 - side], ids[side]));
            errand.grows_fond_of = [ids[1 - side].filter(|_| turn > 0), hearsay.flatten()];
        }
        if is_last {
            next.close(Ok(()));
        } else {
            own.course = Course::Talking(turn + 1);
            next.errands[usize::from(turn % 2)].begins = Some(Begin::Speech);
        }
        Ok(())
    }

    fn best_friend(&self, agent: Entity, except: Option<AgentId>) -> Option<AgentId> {
        let ties = self
            .actors
            .get(agent)?
            .1
            .2?
            .iter(self.settings.fading(&self.clock));
        let others = ties.filter(|tie| Some(tie.other) != except);
        others
            .min_by_key(|tie| (Reverse(tie.strength), tie.other))
            .map(|tie| tie.other)
    }
}
