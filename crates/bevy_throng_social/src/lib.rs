//! Conversations, and the ties that grow from them.
//!
//! An agent that runs [`Talk`] picks a partner and sends an invitation to its `SocialRequests`
//! slot. The partner accepts once it stands still, declines if its `Social` or `Mind` slot is busy
//! or it is [`Aloof`], or lets the invitation time out. The inviter walks over, the two face each
//! other, and they take turns on `Mouth`. Their hands stay free for work. Either may leave or
//! vanish, and the other is told.

mod conversation;
mod course;
mod errands;
mod invite;
mod partner;
mod record_v1;
mod restore;
mod store;
mod ties;

pub use ties::{MAX_TIES, SocialOrders, Tie, Ties};

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    ThrongSystems::Think,
    TickAppExt, TickClock,
    action::{Action, ActionAppExt, Failure, Reason, Slot, Slots},
    brain::{Brain, BrainAppExt, IntentPool, Turn},
    state::StoreAppExt,
};
use conversation::Conversations;
use serde::{Deserialize, Serialize};

/// When it does its work, within a stage.
pub const TURN: Turn = Turn::SERVICES.then("talk");

/// Runs conversations and keeps ties.
pub struct SocialPlugin;

/// How ties grow and fade. It is not saved, so set it before the first tick.
#[derive(Resource, Clone, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::social"]
#[reflect(Resource)]
#[non_exhaustive]
pub struct SocialSettings {
    /// What each turn of talk adds to both sides' ties, whose strength is at most 1,000; 25.
    pub gain_per_turn: u16,
    /// What a finished conversation adds to each side's tie to the other's best friend, which is
    /// how circles close; 50.
    pub gain_by_hearsay: u16,
    /// What a tie loses in a minute; 10.
    pub fade_per_minute: u16,
    /// The weight of a stranger when a partner is drawn. A tie adds its strength to it; 10.
    pub stranger_weight: u16,
}

impl Default for SocialSettings {
    fn default() -> Self {
        Self {
            gain_per_turn: 25,
            gain_by_hearsay: 50,
            fade_per_minute: 10,
            stranger_weight: 10,
        }
    }
}

impl Plugin for SocialPlugin {
    fn build(&self, app: &mut App) {
        app.add_action::<Talk>()
            .add_action::<Invitation>()
            .add_action::<Chat>()
            .add_action::<Speak>()
            .init_resource::<SocialSettings>()
            .init_resource::<Conversations>()
            .add_brain::<Conversations>()
            .add_observer(course::leave)
            .add_observer(ties::thaw)
            .add_intake(TURN, |_| false, (course::part, invite::invite))
            .add_turn(Think, TURN, course::carry_on)
            .watch_component::<Aloof>()
            .watch_component::<Ties>()
            .add_store::<store::SocialStore>();
    }
}

impl Brain for Conversations {
    const NAME: &'static str = "social";
    /// Above a plan's walk, and below a mob's chase and a game's orders.
    const PRIORITY: i8 = -8;
    const SLEEPS: bool = false;
    type Decision = ();
    type Scratch = ();
}

/// The action of having a conversation: with the target agent, or with someone near who has
/// [`Ties`], drawn by the strength of the tie.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Talk {
    /// How far to look for a partner; 6 cells.
    pub range: u16,
    /// How many turns are spoken, by both together; 4.
    pub turns: u8,
}

impl Talk {
    /// Looks `range` cells far, and talks for so many turns.
    pub fn new(range: u16, turns: u8) -> Self {
        Self { range, turns }
    }
}

impl Default for Talk {
    fn default() -> Self {
        Self::new(6, 4)
    }
}

impl Action for Talk {
    const NAME: &'static str = "talk";
    const SLOTS: &'static [Slot] = &[Slot::SOCIAL];
}

/// Why a [`Talk`] fails. It converts to the [`Failure`] that the action ends with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TalkFailure {
    /// Nobody near is free to talk.
    NoPartner,
    /// The invitation was declined.
    Declined,
    /// The partner has left.
    PartnerLeft,
}

impl From<TalkFailure> for Failure {
    fn from(failure: TalkFailure) -> Self {
        Self::Game(match failure {
            TalkFailure::NoPartner => Reason::NO_PARTNER,
            TalkFailure::Declined => Reason::DECLINED,
            TalkFailure::PartnerLeft => Reason::PARTNER_LEFT,
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Invitation;

impl Action for Invitation {
    const NAME: &'static str = "invitation";
    const SLOTS: &'static [Slot] = &[Slot::SOCIAL_REQUESTS];
}

/// The guest's side. It takes the legs, so that the guest's plan does not walk off in mid-sentence.
#[derive(Clone, Serialize, Deserialize)]
struct Chat;

impl Action for Chat {
    const NAME: &'static str = "chat";
    const SLOTS: &'static [Slot] = &[Slot::SOCIAL, Slot::LEGS];
}

#[derive(Clone, Serialize, Deserialize)]
struct Speak;

impl Action for Speak {
    const NAME: &'static str = "speak";
    const SLOTS: &'static [Slot] = &[Slot::MOUTH];
    const CLIP: Option<&'static str> = Some("talk");
}

/// The agent declines every invitation.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_throng::social"]
#[reflect(Component)]
pub struct Aloof;

/// Two agents who talk, or are about to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConversationInfo {
    /// Who began it.
    pub host: Entity,
    /// Who was invited.
    pub guest: Entity,
    /// Whose turn it is; nobody's until they have met.
    pub speaker: Option<Entity>,
}

/// Reads conversations and ties.
#[derive(SystemParam)]
pub struct Social<'w, 's> {
    conversations: Res<'w, Conversations>,
    settings: Res<'w, SocialSettings>,
    clock: Res<'w, TickClock>,
    pool: Res<'w, IntentPool>,
    agents: Query<'w, 's, (&'static Slots, Option<&'static Ties>)>,
}

impl Social<'_, '_> {
    /// An agent's ties as they are now, strongest first.
    pub fn ties(&self, agent: Entity) -> Vec<Tie> {
        let ties = self.agents.get(agent).ok().and_then(|(_, ties)| ties);
        ties.map_or_else(Vec::new, |ties| {
            ties.list(self.settings.fading(&self.clock))
        })
    }

    /// The conversation that an agent has begun or accepted.
    pub fn conversation_of(&self, agent: Entity) -> Option<ConversationInfo> {
        let mut intents = self.pool.of(self.agents.get(agent).ok()?.0);
        intents.find_map(|(handle, _)| {
            let conversation = self.conversations.of_handle(handle)?;
            (conversation.is_accepted() || conversation.agents[0] == agent)
                .then(|| conversation.info())
        })
    }

    /// Every accepted conversation, oldest first.
    pub fn conversations(&self) -> impl Iterator<Item = ConversationInfo> {
        let accepted = self
            .conversations
            .oldest_first()
            .filter(|conversation| conversation.is_accepted());
        accepted.map(|conversation| conversation.info())
    }
}
