//! What a step of a conversation has its two agents do. The steps are decided side by side, with the
//! agents only read, and then each agent's errands are run on one thread.

use super::{
    Aloof, Chat, Invitation, SocialSettings, Speak, TalkFailure, Ties,
    conversation::{Conversations, Course, Update},
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::{
    AgentId, Position, TickClock,
    action::{Failure, IntentHandle, Outcome, Target, Task},
    brain::{ActionKinds, Actor, Actors, Hold},
    diagnostics::Counters,
    movement::GoTo,
    nav::{Cell, Grid},
    zone::Zones,
};
use std::time::Duration;

/// A million conversations would not stay in the cache from one pass over them to the next.
pub(super) const PER_BATCH: usize = 4_096;

const INVITATION_LASTS: Duration = Duration::from_secs(3);
const MEETING_MILLIS: u32 = 30_000;
const TURN_MILLIS: (u32, u32) = (1_500, 3_000);

type Talker = (
    &'static Position,
    Option<&'static Aloof>,
    Option<&'static mut Ties>,
);

/// The conversations, with all that their agents have.
#[derive(SystemParam)]
pub(super) struct Talks<'w, 's> {
    pub(super) conversations: ResMut<'w, Conversations>,
    pub(super) actors: Actors<'w, 's, Conversations, Talker>,
    pub(super) kinds: Res<'w, ActionKinds>,
    pub(super) clock: Res<'w, TickClock>,
    pub(super) zones: Res<'w, Zones>,
    pub(super) settings: Res<'w, SocialSettings>,
    pub(super) counters: ResMut<'w, Counters>,
}

#[derive(Clone, Copy)]
pub(super) enum Begin {
    Invitation,
    Chat,
    Walk(Target),
    Speech,
}

/// What one of the two does, in this order.
#[derive(Clone, Copy, Default)]
pub(super) struct Errand {
    /// It ends the conversation's walk or speech, if that is its own.
    pub(super) finishes: Option<(IntentHandle, Outcome)>,
    pub(super) faces: Option<(IntentHandle, Cell)>,
    /// Its ties to the partner and to the partner's best friend grow.
    pub(super) grows_fond_of: [Option<AgentId>; 2],
    pub(super) begins: Option<Begin>,
    pub(super) leaves: Option<(IntentHandle, Outcome)>,
    /// What it has begun, and for how many milliseconds it speaks.
    answer: Option<(Result<IntentHandle, Failure>, u32)>,
}

impl Errand {
    fn is_empty(&self) -> bool {
        self.finishes.is_none()
            && self.faces.is_none()
            && self.begins.is_none()
            && self.leaves.is_none()
            && self.grows_fond_of == [None; 2]
    }
}

/// A conversation with the errands of its host and its guest.
pub(super) struct Move {
    pub(super) update: Update,
    pub(super) errands: [Errand; 2],
}

impl Move {
    pub(super) fn new(update: Update) -> Self {
        Self {
            update,
            errands: Default::default(),
        }
    }

    pub(super) fn close(&mut self, outcome: Outcome) {
        let own = &self.update.conversation;
        // To decline, or to be spared an invitation, is no failure of the guest's.
        let guests = if own.is_accepted() {
            outcome
        } else {
            Err(Failure::Cancelled)
        };
        for ((errand, side), outcome) in self
            .errands
            .iter_mut()
            .zip(own.sides)
            .zip([outcome, guests])
        {
            errand.finishes = errand
                .finishes
                .or(own.errand.map(|errand| (errand, Err(Failure::Cancelled))));
            (errand.begins, errand.leaves) = (None, Some((side, outcome)));
        }
        self.update.end = Some(outcome);
    }
}

impl Talks<'_, '_> {
    pub(super) fn positions(&self, agents: [Entity; 2]) -> Result<[Position; 2], Failure> {
        let [host, guest] = agents.map(|agent| self.actors.get(agent).map(|(_, own)| *own.0));
        host.zip(guest)
            .map(Into::into)
            .ok_or_else(|| TalkFailure::PartnerLeft.into())
    }

    /// The guest has accepted, and the host walks over unless they stand side by side.
    pub(super) fn set_out(&self, next: &mut Move) {
        let (clock, own) = (&self.clock, &mut next.update.conversation);
        own.course = Course::Meeting(
            clock
                .tick()
                .saturating_add(clock.ticks_in_millis(MEETING_MILLIS)),
        );
        let Ok([host, guest]) = self.positions(own.agents) else {
            return;
        };
        let sees = |grid: &Grid| grid.line_of_sight(host.cell(), guest.cell());
        if host.distance(&guest).is_none_or(|distance| distance > 1)
            || !self.zones.grid(host.zone()).is_some_and(sees)
        {
            next.errands[0].begins = Some(Begin::Walk(match host.zone() == guest.zone() {
                true => Target::Cell(guest.cell()),
                false => Target::InZone(guest.zone(), guest.cell()),
            }));
        }
    }

    /// Runs the errands, and stores what has become of the conversations.
    pub(super) fn carry_out(&mut self, mut moves: Vec<Move>) {
        if moves.is_empty() {
            return;
        }
        self.run_errands(&mut moves);
        let mut has_failures = false;
        for next in &mut moves {
            for (side, errand) in std::mem::take(&mut next.errands).into_iter().enumerate() {
                let (own, gone) = (&mut next.update.conversation, || {
                    (Err(TalkFailure::PartnerLeft.into()), 0)
                });
                let Some(begun) = errand.begins.filter(|_| next.update.end.is_none()) else {
                    continue;
                };
                match (begun, errand.answer.unwrap_or_else(gone)) {
                    (Begin::Walk(_), (walk, _)) => own.errand = walk.ok(),
                    (Begin::Speech, (Ok(speech), millis)) => {
                        own.errand = Some(speech);
                        own.due = self.clock.tick() + self.clock.ticks_in_millis(millis);
                    }
                    (_, (Ok(handle), _)) => own.sides[side] = handle,
                    (_, (Err(failure), _)) => {
                        next.close(Err(failure));
                        has_failures = true;
                    }
                }
            }
        }
        if has_failures {
            self.run_errands(&mut moves);
        }
        let mut updates = Vec::from_iter(moves.into_iter().map(|next| next.update));
        self.conversations.store(&mut updates);
        self.counters
            .set("conversations_open", self.conversations.len() as u64);
    }

    fn run_errands(&mut self, moves: &mut [Move]) {
        let errands = moves.iter_mut().flat_map(|next| {
            next.update
                .conversation
                .agents
                .into_iter()
                .zip(&mut next.errands)
        });
        let mut errands = Vec::from_iter(errands.filter(|(_, errand)| !errand.is_empty()));
        let (fading, gains) = (
            self.settings.fading(&self.clock),
            [self.settings.gain_per_turn, self.settings.gain_by_hearsay],
        );
        let Ok(invitation) = self.kinds.prepare(
            &Task::new(Invitation).timeout(INVITATION_LASTS),
            &self.clock,
        ) else {
            return;
        };
        let begin = |actor: &mut Actor, begin| match begin {
            Begin::Invitation => (actor.start_prepared(&invitation, None, Hold::NONE), 0),
            Begin::Chat => (actor.act(&Chat, None), 0),
            Begin::Walk(target) => (actor.start(GoTo::new(target).within(1)), 0),
            Begin::Speech => (
                actor.act(&Speak, None),
                actor.rng().between(TURN_MILLIS.0, TURN_MILLIS.1),
            ),
        };
        self.actors.par_for_each(
            &mut errands,
            |own| Some(own.0),
            |actor, (.., ties), (_, errand)| {
                errand
                    .finishes
                    .inspect(|&(handle, outcome)| actor.end(handle, outcome));
                // At the partner's cell and not at the partner, which would be polled in every tick.
                errand.faces.inspect(|&(side, cell)| actor.aim(side, cell));
                if let Some(ties) = ties {
                    for (other, gain) in errand.grows_fond_of.into_iter().zip(gains) {
                        other.inspect(|&other| ties.strengthen(other, gain, fading));
                    }
                }
                errand.answer = errand.begins.map(|what| begin(actor, what));
                errand
                    .leaves
                    .inspect(|&(side, outcome)| actor.end(side, outcome));
            },
        );
    }
}
