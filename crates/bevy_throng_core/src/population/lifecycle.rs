//! Taking agents into and out of the model.

use super::{AgentBundle, TURN, store::AgentStore};
use crate::{
    action::{Slots, passes::Passes},
    agent::{Agent, AgentId, Position, Roster, ThrongRng},
    diagnostics::Counters,
    movement::{settle_on_open_cell, walkers::Walkers},
    state::{StoreAppExt, Thawed},
    tick::{CoreAppExt, ThrongSettings, TickAppExt},
    zone::{Zone, Zones},
};
use bevy_app::App;
use bevy_ecs::{
    archetype::{Archetype, Archetypes},
    component::Components,
    entity_disabling::{DefaultQueryFilters, Disabled},
    prelude::*,
};

#[derive(Resource, Default)]
pub(super) struct Comings {
    /// Spawned, or still waiting for their zone's grid.
    pub(super) arrived: Vec<Entity>,
    departed: Vec<(AgentId, Slots)>,
}

fn note_arrival(
    event: On<Insert, Agent>,
    mut agents: Query<&mut Agent, Allow<Disabled>>,
    mut comings: ResMut<Comings>,
    roster: Res<Roster>,
) {
    // One that has an id and is not being loaded is a copy, such as a scene spawns.
    if let Ok(mut agent) = agents.get_mut(event.entity)
        && agent
            .id()
            .is_some_and(|id| roster.get(id) != Some(event.entity))
    {
        *agent = Agent::unborn();
    }
    comings.arrived.push(event.entity);
}

fn note_departure(
    event: On<Discard, Agent>,
    mut agents: Query<(&Agent, &mut Slots), Allow<Disabled>>,
    mut comings: ResMut<Comings>,
    mut roster: ResMut<Roster>,
) {
    if let Ok((agent, mut slots)) = agents.get_mut(event.entity) {
        roster.remove(agent.id);
        if !slots.is_idle() {
            comings
                .departed
                .push((agent.id, std::mem::take(&mut *slots)));
        }
    }
}

/// One that was spawned disabled has had only its id.
fn admit(thawed: On<Thawed>, positions: Query<&Position>, mut comings: ResMut<Comings>) {
    if positions.get(thawed.entity).is_ok_and(|at| !at.is_placed()) {
        comings.arrived.push(thawed.entity);
    }
}

fn see_off(mut comings: ResMut<Comings>, mut passes: Passes) {
    let mut departed = std::mem::take(&mut comings.departed);
    departed.sort_by_key(|&(id, _)| id);
    for (id, slots) in departed {
        passes.bury(id, &slots);
    }
}

fn take_in(
    mut comings: ResMut<Comings>,
    mut roster: ResMut<Roster>,
    mut walkers: Walkers,
    zones: Res<Zones>,
    disabled: Query<Has<Zone>, With<Disabled>>,
    settings: Res<ThrongSettings>,
) {
    if comings.arrived.is_empty() {
        return;
    }
    comings.arrived.retain(|&entity| {
        let is_waiting = walkers.with(&zones, entity, |actor, legs, ground| {
            if actor.agent.id == AgentId::NOBODY {
                actor.agent.id = roster.new_id();
                actor.agent.rng = ThrongRng::new(settings.seed, actor.agent.id.0);
                roster.insert(actor.agent.id, entity);
                // A copy of another agent has yet to be placed too.
                legs.position.spot.map = Position::NO_MAP;
                legs.motion.forget_request();
                (actor.slots.last_failure, actor.slots.failures_in_a_row) = (None, 0);
            }
            if legs.position.is_placed() || disabled.contains(entity) {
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
                None if disabled.get(zone) == Ok(true) => return true,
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

/// Passes would skip such an agent while its timers, its cell and its partners went on.
fn refuse_other_disabling(
    (filters, archetypes, components): (Res<DefaultQueryFilters>, &Archetypes, &Components),
    mut has_said: Local<bool>,
) {
    let (agent, disabled) = (
        components.component_id::<Agent>(),
        components.component_id::<Disabled>(),
    );
    for other in filters.disabling_ids().filter(|&id| Some(id) != disabled) {
        let is_misused = |one: &Archetype| {
            one.contains(other) && !one.is_empty() && agent.is_some_and(|id| one.contains(id))
        };
        if !*has_said && archetypes.iter().any(is_misused) {
            *has_said = true;
            tracing::error!(
                "an agent has a disabling component of the game's own; only `Disabled` can freeze one"
            );
        }
    }
}

pub(crate) fn build(app: &mut App) {
    let has_work = |world: &World| {
        let comings = world.resource::<Comings>();
        !comings.arrived.is_empty() || !comings.departed.is_empty()
    };
    let ids = app.world().resource::<ThrongSettings>().ids;
    app.init_resource::<Comings>()
        .insert_resource(Roster::starting_at(ids.first()))
        .add_observer(note_arrival)
        .add_observer(note_departure)
        .add_observer(admit)
        .add_intake(TURN, has_work, (see_off, take_in))
        .add_closing(TURN, (count, refuse_other_disabling))
        .add_store::<AgentStore>();
}
