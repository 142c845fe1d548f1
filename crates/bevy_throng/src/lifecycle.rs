//! Spawning agents, and taking them into and out of the model.

use crate::{
    ThrongSettings,
    action::{Slots, ledger::Stage},
    agent::{Agent, AgentId, Position, Roster, ThrongRng},
    diagnostics::Counters,
    movement::{Motion, Speed, settle_on_open_cell, walk::Walkers},
    tick::{TickAppExt, Turn},
    zone::Zones,
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use throng_nav::{Cell, MoveClass, Spot};

/// The most agents that the plugin is made for: each can still have two intents.
pub const MAX_AGENTS: usize = 8_000_000;

/// Everything that makes an entity an agent. See [`Agent::at`].
#[derive(Bundle)]
pub struct AgentBundle {
    pub(crate) agent: Agent,
    pub(crate) position: Position,
    pub(crate) motion: Motion,
    pub(crate) slots: Slots,
}

impl Agent {
    /// An agent to spawn: a walker of default [`Speed`], in the first zone.
    pub fn at(cell: Cell) -> AgentBundle {
        let map = Position::NO_MAP;
        AgentBundle {
            agent: Self {
                id: Self::NO_ID,
                rng: ThrongRng::default(),
            },
            position: Position {
                zone: Entity::PLACEHOLDER,
                spot: Spot { map, cell },
            },
            motion: Motion::new(cell),
            slots: Slots::default(),
        }
    }
}

impl AgentBundle {
    /// In this zone.
    pub fn in_zone(mut self, zone: Entity) -> Self {
        self.position.zone = zone;
        self
    }

    /// With this speed.
    pub fn speed(mut self, speed: Speed) -> Self {
        self.motion.speed = speed;
        self
    }

    /// Of this movement class.
    pub fn class(mut self, class: MoveClass) -> Self {
        self.motion.class = class;
        self
    }
}

#[derive(Resource, Default)]
pub(crate) struct Comings {
    /// Spawned, or still waiting for their zone's grid.
    pub(crate) arrived: Vec<Entity>,
    pub(crate) departed: Vec<(Entity, AgentId, Slots)>,
}

fn note_arrival(event: On<Insert, Agent>, mut comings: ResMut<Comings>) {
    comings.arrived.push(event.entity);
}

fn note_departure(
    event: On<Discard, Agent>,
    mut agents: Query<(&Agent, &mut Slots)>,
    mut comings: ResMut<Comings>,
    mut roster: ResMut<Roster>,
) {
    if let Ok((agent, mut slots)) = agents.get_mut(event.entity) {
        roster.remove(agent.id);
        if !slots.is_idle() {
            let slots = std::mem::take(&mut *slots);
            comings.departed.push((event.entity, agent.id, slots));
        }
    }
}

fn see_off(mut comings: ResMut<Comings>, mut stage: Stage) {
    let mut departed = std::mem::take(&mut comings.departed);
    departed.sort_by_key(|&(_, id, _)| id);
    for (entity, id, slots) in departed {
        stage.bury(entity, id, &slots);
    }
}

fn take_in(
    mut comings: ResMut<Comings>,
    mut roster: ResMut<Roster>,
    mut walkers: Walkers,
    zones: Res<Zones>,
    settings: Res<ThrongSettings>,
) {
    if comings.arrived.is_empty() {
        return;
    }
    comings.arrived.retain(|&entity| {
        let is_waiting = walkers.with(&zones, entity, |actor, legs, ground| {
            if actor.agent.id == Agent::NO_ID {
                actor.agent.id = roster.new_id();
                actor.agent.rng = ThrongRng::new(settings.seed, actor.agent.id.0);
                roster.insert(actor.agent.id, entity);
            }
            if legs.position.is_placed() {
                return false;
            }
            if legs.position.zone == Entity::PLACEHOLDER {
                let Some(first) = zones.first() else {
                    return true;
                };
                legs.position.zone = first;
            }
            let (zone, cell) = (legs.position.zone, legs.position.cell());
            match zones.spot(zone, cell) {
                Some(_) if zones.grid(zone).is_none() => return true,
                Some(spot) => ground.relocate(actor, legs, zone, spot),
                None => {}
            }
            settle_on_open_cell(ground, actor, legs);
            false
        });
        is_waiting == Some(true)
    });
    comings.arrived.shrink_to(1024);
}

fn count(roster: Res<Roster>, mut counters: ResMut<Counters>) {
    let each = size_of::<AgentBundle>() + size_of::<Entity>();
    counters.set("agents", roster.len() as u64);
    counters.set("bytes/agents", (roster.len() * each) as u64);
}

pub(crate) fn build(app: &mut App) {
    app.init_resource::<Comings>()
        .init_resource::<Roster>()
        .add_observer(note_arrival)
        .add_observer(note_departure)
        .add_intake(Turn::Agent, (see_off, take_in))
        .add_closing(Turn::Spatial, count);
}
