//! Death, for agents of any kind. What kills is the game's to say.

use crate::{
    action::{Action, ActionAppExt, Failure, OrderError, Orders, Slot},
    agent::Position,
    brain::{ActionKinds, Actors, Brain, BrainAppExt, Refusals},
    diagnostics::Counters,
    state::{Capture, EntityRef, Incoming, LoadError, Revive, StoreAppExt, StoredMessage},
};
use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use serde::{Deserialize, Serialize};
use throng_nav::Spot;

pub use crate::spatial::Dead;

/// Sent once for each agent that is killed.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Died {
    /// Who.
    pub agent: Entity,
    /// Where.
    pub position: Position,
}

/// What the dead do. Nothing outranks it, so they start nothing else on its slots.
#[derive(Clone, Serialize, Deserialize)]
struct Die;

impl Action for Die {
    const NAME: &'static str = "die";
    const SLOTS: &'static [Slot] = &[
        Slot::LEGS,
        Slot::HANDS,
        Slot::MOUTH,
        Slot::SOCIAL,
        Slot::MIND,
    ];
    const CLIP: Option<&'static str> = Some("die");
}

/// The owner of that action.
#[derive(Component)]
struct Death;

impl Brain for Death {
    const NAME: &'static str = "death";
    const PRIORITY: i8 = i8::MAX;
    const SLEEPS: bool = false;
    type Decision = ();
    type Scratch = ();
}

impl Orders<'_> {
    /// Kills an agent: its actions end, it plays the clip `die`, and it gets [`Dead`]. It stays until it
    /// is despawned or [revived](Self::revive). Killing the dead does nothing.
    pub fn kill(&mut self, agent: Entity) {
        self.push_bulk(kill, (agent, Fate::NoAgent));
    }

    /// Brings back a dead agent.
    pub fn revive(&mut self, agent: Entity) {
        self.push_fallible(agent, revive, agent);
    }
}

enum Fate {
    NoAgent,
    WasDead,
    Dies(Position),
}

fn kill(
    InMut(doomed): InMut<Vec<(Entity, Fate)>>,
    mut actors: Actors<Death, (&Position, Option<&Dead>)>,
    (mut deaths, mut refusals): (MessageWriter<Died>, Refusals),
    mut counters: ResMut<Counters>,
    mut commands: Commands,
) {
    actors.par_for_each(
        doomed,
        |own| Some(own.0),
        |actor, (&position, dead), (_, fate)| {
            // One that is named twice has no marker yet.
            let is_dying = actor.own_intents().next().is_some();
            *fate = Fate::WasDead;
            if dead.is_none() && !is_dying {
                actor.end_where(Failure::Cancelled, |_| true);
                // Death ends a stun.
                actor.slots.held_until *= u32::from(!position.is_placed());
                let _ = actor.act(&Die, None);
                actor.wake_brain();
                *fate = Fate::Dies(position);
            }
        },
    );
    let mut fallen = Vec::new();
    for (agent, fate) in doomed.drain(..) {
        match fate {
            Fate::NoAgent => refusals.report(agent, Err(OrderError::NoSuchAgent)),
            Fate::WasDead => {}
            Fate::Dies(position) => {
                deaths.write(Died { agent, position });
                fallen.push((agent, Dead));
            }
        }
    }
    counters.add("deaths", fallen.len() as u64);
    commands.try_insert_batch(fallen);
}

fn revive(
    In(agent): In<Entity>,
    mut actors: Actors<Death>,
    dead: Query<(), (With<Dead>, Allow<Disabled>)>,
    mut commands: Commands,
) -> Result<(), OrderError> {
    dead.get(agent).map_err(|_| OrderError::NoSuchAgent)?;
    actors.with(agent, |actor| {
        let kinds = actor.kinds();
        actor.end_where(Failure::Cancelled, |own| kinds.is_death(own));
        actor.wake_brain();
    });
    commands.entity(agent).try_remove::<Dead>();
    Ok(())
}

impl StoredMessage for Died {
    type Record = ([EntityRef; 2], Spot);

    fn name() -> String {
        "died".into()
    }

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        let entities = [self.agent, self.position.zone];
        (
            entities.map(|entity| capture.entity(entity)),
            self.position.spot,
        )
    }

    fn prepare((entities, spot): Self::Record, _: &Incoming) -> Result<Revive<Self>, LoadError> {
        Ok(Box::new(move |restore| {
            let [agent, zone] = entities.map(|entity| restore.entity(entity));
            let position = Position { zone, spot };
            Self { agent, position }
        }))
    }
}

pub(crate) fn build(app: &mut App) {
    app.add_action::<Die>()
        .add_brain::<Death>()
        .save_message::<Died>();
    let mut kinds = app.world_mut().resource_mut::<ActionKinds>();
    kinds.mark_as_death::<Die>();
}
