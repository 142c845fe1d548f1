//! A conversation from the invitation to the last turn.

use super::{
    Aloof, Chat, Invitation, SocialSettings, Speak, Talk, Ties,
    conversation::{Conversation, Conversations, Course, Seeker},
};
use crate::{
    action::{Failure, IntentHandle, Outcome, Slot, Stopped, Target, Task},
    agent::{AgentId, Position},
    brain::{Actors, prefetch},
    diagnostics::Counters,
    movement::GoTo,
    state::Frozen,
    tick::{TickClock, prefetch::staggered},
    zone::Zones,
};
use bevy_ecs::{entity::EntityHashMap, prelude::*, system::SystemParam};
use std::time::Duration;

const INVITATION_LASTS: Duration = Duration::from_secs(3);
const MEETING_MILLIS: u32 = 30_000;
const TURN_MILLIS: (u32, u32) = (1_500, 3_000);
/// Further apart than this, they are no longer talking.
const EARSHOT: u16 = 3;

#[derive(SystemParam)]
pub(super) struct Parlour<'w, 's> {
    conversations: ResMut<'w, Conversations>,
    actors: Actors<'w, 's, Conversations>,
    clock: Res<'w, TickClock>,
    zones: Res<'w, Zones>,
    agents: Query<'w, 's, (&'static Position, Has<Aloof>, Option<&'static mut Ties>)>,
    settings: Res<'w, SocialSettings>,
    counters: ResMut<'w, Counters>,
}

/// Ends the conversations of which one side has stopped.
pub(super) fn part(
    mut talks: MessageReader<Stopped<Talk>>,
    mut invitations: MessageReader<Stopped<Invitation>>,
    mut chats: MessageReader<Stopped<Chat>>,
    mut parlour: Parlour,
) {
    let unanswered = invitations.read().map(|stop| match stop.outcome {
        Err(Failure::TimedOut) => (stop.handle, Failure::TimedOut),
        Err(Failure::Despawned) => (stop.handle, Failure::PartnerLeft),
        _ => (stop.handle, Failure::Declined),
    });
    let left = talks
        .read()
        .map(|stop| stop.handle)
        .chain(chats.read().map(|stop| stop.handle));
    for (side, failure) in unanswered.chain(left.map(|side| (side, Failure::PartnerLeft))) {
        parlour.break_off(side, failure);
    }
}

/// To its partner, an agent that is frozen has left.
pub(super) fn leave(frozen: On<Frozen>, mut parlour: Parlour) {
    let intents = parlour
        .actors
        .with(frozen.entity, |actor| Vec::from_iter(actor.intents()));
    for (side, _) in intents.into_iter().flatten() {
        parlour.break_off(side, Failure::PartnerLeft);
    }
}

/// Draws a partner for each new talk. Two who seek together get one conversation.
pub(super) fn invite(mut parlour: Parlour) {
    let seekers = std::mem::take(&mut parlour.conversations.seekers);
    let mut unmatched: EntityHashMap<&Seeker> = seekers
        .iter()
        .map(|seeker| (seeker.agent, seeker))
        .collect();
    parlour
        .actors
        .prefetch(seekers.iter().map(|seeker| seeker.agent), []);
    for seeker in &seekers {
        if unmatched.remove(&seeker.agent).is_none()
            || parlour.actors.intent(seeker.handle).is_none()
        {
            continue;
        }
        let Some(guest) = parlour.draw(seeker, &unmatched) else {
            parlour.actors.end(seeker.handle, Err(Failure::NoPartner));
            continue;
        };
        let other = unmatched
            .get(&guest)
            .filter(|other| other.wanted.is_none_or(|wanted| wanted == seeker.agent));
        let own_talk = other
            .map(|other| other.handle)
            .filter(|&talk| parlour.actors.intent(talk).is_some());
        own_talk.and_then(|_| unmatched.remove(&guest));
        let invitation = || parlour.request(guest, Task::new(Invitation).timeout(INVITATION_LASTS));
        match own_talk.map_or_else(invitation, Ok) {
            Err(failure) => parlour.actors.end(seeker.handle, Err(failure)),
            Ok(side) => {
                let mut conversation = Conversation {
                    agents: [seeker.agent, guest],
                    sides: [seeker.handle, side],
                    errand: None,
                    course: Course::Invited,
                    turns: seeker.talk.turns,
                    due: parlour.clock.tick() + 1,
                };
                if own_talk.is_some() {
                    parlour.set_out(&mut conversation);
                }
                parlour.conversations.begin(conversation);
            }
        }
    }
}

pub(super) fn carry_on(mut parlour: Parlour) {
    let _span = tracing::info_span!("conversations").entered();
    let now = parlour.clock.tick();
    let due = parlour.conversations.take_due(now);
    for [first, last] in staggered(&due) {
        first.inspect(|(_, conversation)| parlour.prefetch(conversation));
        let Some((number, mut conversation)) = last else {
            continue;
        };
        conversation.due = now + 1;
        let is_over = match conversation.course {
            Course::Invited => parlour.consider(&mut conversation),
            Course::Meeting(deadline) => parlour.meet(&mut conversation, deadline),
            Course::Talking(turn) => parlour.take_turn(&mut conversation, turn),
        };
        match is_over {
            Ok(false) => parlour.conversations.put(number, conversation),
            ended => {
                parlour.conversations.remove(number);
                parlour.close(&conversation, ended.map(drop));
            }
        }
    }
    let open = parlour.conversations.len() as u64;
    parlour.counters.set("conversations_open", open);
}

impl Parlour<'_, '_> {
    fn prefetch(&self, conversation: &Conversation) {
        let handles = conversation.sides.iter().chain(&conversation.errand);
        self.actors.prefetch(conversation.agents, handles.copied());
        for (position, _, ties) in self.agents.iter_many(conversation.agents) {
            prefetch(position);
            ties.into_iter().for_each(prefetch);
        }
    }

    fn draw(&mut self, seeker: &Seeker, unmatched: &EntityHashMap<&Seeker>) -> Option<Entity> {
        if let Some(wanted) = seeker.wanted {
            return (wanted != seeker.agent).then_some(wanted);
        }
        // Others of this batch may have been paired since the list was made.
        let is_free = |agent: &Entity| {
            unmatched.contains_key(agent) || !self.actors.is_busy(*agent, Slot::SOCIAL)
        };
        let free: Vec<_> = seeker
            .candidates
            .iter()
            .filter(|(agent, _)| is_free(agent))
            .collect();
        let weights = free.iter().map(|(_, weight)| *weight);
        let drawn = self
            .actors
            .with(seeker.agent, |actor| actor.rng().weighted(weights))??;
        Some(free[drawn].0)
    }

    fn request(&mut self, agent: Entity, task: Task) -> Result<IntentHandle, Failure> {
        let started = self.actors.with(agent, |actor| actor.start(task));
        started.unwrap_or(Err(Failure::PartnerLeft))
    }

    fn positions(&self, conversation: &Conversation) -> Result<[Position; 2], Failure> {
        let [host, guest] = conversation
            .agents
            .map(|agent| self.agents.get(agent).map(|row| *row.0));
        host.ok()
            .zip(guest.ok())
            .map(Into::into)
            .ok_or(Failure::PartnerLeft)
    }

    /// The guest answers, if the invitation has reached the front of its queue.
    fn consider(&mut self, conversation: &mut Conversation) -> Result<bool, Failure> {
        let (guest, invitation) = (conversation.agents[1], conversation.sides[1]);
        let is_read = self
            .actors
            .intent(invitation)
            .is_some_and(|intent| intent.state().is_running());
        if !is_read {
            return Ok(false);
        }
        let is_aloof = self.agents.get(guest).map_or(true, |row| row.1);
        if is_aloof
            || self.actors.is_busy(guest, Slot::SOCIAL)
            || self.actors.is_busy(guest, Slot::MIND)
        {
            return Err(Failure::Declined);
        }
        if !self.actors.is_busy(guest, Slot::LEGS) {
            conversation.sides[1] = self.request(guest, Chat.into())?;
            self.actors.end(invitation, Ok(()));
            self.set_out(conversation);
        }
        Ok(false)
    }

    fn set_out(&mut self, conversation: &mut Conversation) {
        let clock = &self.clock;
        conversation.course = Course::Meeting(
            clock
                .tick()
                .saturating_add(clock.ticks_in_millis(MEETING_MILLIS)),
        );
        if let Ok([host, guest]) = self.positions(conversation)
            && !self.are_beside(&host, &guest)
        {
            let target = match host.zone() == guest.zone() {
                true => Target::Cell(guest.cell()),
                false => Target::InZone(guest.zone(), guest.cell()),
            };
            conversation.errand = self
                .request(conversation.agents[0], GoTo::new(target).within(1).into())
                .ok();
        }
    }

    fn are_beside(&self, host: &Position, guest: &Position) -> bool {
        let sees = |grid: &throng_nav::Grid| grid.line_of_sight(host.cell(), guest.cell());
        host.distance(guest).is_some_and(|distance| distance <= 1)
            && self.zones.grid(host.zone()).is_some_and(sees)
    }

    fn meet(&mut self, conversation: &mut Conversation, deadline: u32) -> Result<bool, Failure> {
        let (actors, clock) = (&self.actors, &self.clock);
        let is_walking = conversation
            .errand
            .is_some_and(|walk| actors.intent(walk).is_some());
        let has_guest = actors
            .intent(conversation.sides[1])
            .is_some_and(|side| side.state().is_running());
        if clock.tick() >= deadline {
            return Err(Failure::TimedOut);
        } else if is_walking || !has_guest {
            conversation.due = clock.tick() + clock.ticks_in_millis(300);
            return Ok(false);
        }
        let is_over = self.take_turn(conversation, 0)?;
        self.counters.add("conversations", 1);
        Ok(is_over)
    }

    /// Ends the turn that is over, and begins number `turn`.
    fn take_turn(&mut self, conversation: &mut Conversation, turn: u8) -> Result<bool, Failure> {
        let positions = self.positions(conversation)?;
        if positions[0]
            .distance(&positions[1])
            .is_none_or(|distance| distance > EARSHOT)
        {
            return Err(if turn == 0 {
                Failure::Unreachable
            } else {
                Failure::PartnerLeft
            });
        }
        if let Some(errand) = conversation.errand.take() {
            self.actors.end(errand, Ok(()));
        }
        for (own, other) in [(0, 1), (1, 0)] {
            match turn {
                0 => self.face(conversation.sides[own], &positions[other]),
                _ => self.strengthen(
                    conversation.agents[own],
                    self.actors.id(conversation.agents[other]),
                    self.settings.gain_per_turn,
                ),
            }
        }
        if turn >= conversation.turns {
            let [host, guest] = conversation.agents;
            self.introduce(host, guest);
            self.introduce(guest, host);
            return Ok(true);
        }
        let speaker = conversation.agents[usize::from(turn % 2)];
        let millis = self.actors.with(speaker, |actor| {
            actor.rng().between(TURN_MILLIS.0, TURN_MILLIS.1)
        });
        let clock = &self.clock;
        conversation.due = clock.tick() + clock.ticks_in_millis(millis.unwrap_or(TURN_MILLIS.0));
        conversation.course = Course::Talking(turn + 1);
        conversation.errand = Some(self.request(speaker, Speak.into())?);
        Ok(false)
    }

    /// Aims at the partner's cell and not at the partner, which would be polled in every tick.
    fn face(&mut self, side: IntentHandle, partner: &Position) {
        if let Some(intent) = self.actors.intent(side) {
            self.actors
                .with(intent.agent(), |actor| actor.aim(side, partner.cell()));
        }
    }

    fn strengthen(&mut self, agent: Entity, other: Option<AgentId>, gain: u16) {
        let fading = self.settings.fading(&self.clock);
        if let (Ok((.., Some(mut ties))), Some(other)) = (self.agents.get_mut(agent), other) {
            let strength = ties.strength(other, fading).saturating_add(gain);
            ties.set(other, strength, fading);
        }
    }

    /// The listener hears of the speaker's best friend.
    fn introduce(&mut self, listener: Entity, speaker: Entity) {
        let (fading, own) = (self.settings.fading(&self.clock), self.actors.id(listener));
        let ties = self.agents.get(speaker).ok().and_then(|row| row.2);
        let mut friends = ties
            .into_iter()
            .flat_map(|ties| ties.list(fading))
            .map(|tie| tie.other);
        let friend = friends.find(|&friend| Some(friend) != own);
        drop(friends);
        self.strengthen(listener, friend, self.settings.gain_by_hearsay);
    }

    fn break_off(&mut self, side: IntentHandle, failure: Failure) {
        let number = self.conversations.number_of(side);
        if let Some(conversation) = number.and_then(|number| self.conversations.remove(number)) {
            self.close(&conversation, Err(failure));
        }
    }

    fn close(&mut self, conversation: &Conversation, outcome: Outcome) {
        conversation
            .errand
            .into_iter()
            .for_each(|errand| self.actors.end(errand, Err(Failure::Cancelled)));
        self.actors.end(conversation.sides[0], outcome);
        // To decline, or to be spared an invitation, is no failure of the guest's.
        let guests = if conversation.is_accepted() {
            outcome
        } else {
            Err(Failure::Cancelled)
        };
        self.actors.end(conversation.sides[1], guests);
    }
}
