//! The steps that are in conflict, on one thread and in a fixed order, with all solid agents at hand.

use super::{
    Solid, Standoffs,
    bend::Ahead,
    detour::Detours,
    floor::{Floor, Occupancy},
    knots::Knots,
    pushing::PushMemory,
    sidestep::Swerve,
};
use crate::{
    action::{
        Blocker, Failure, Slot, Target, columns::ActorColumns, intent::Intent, pool::IntentPool,
    },
    agent::{AgentId, Enmity},
    diagnostics::Counters,
    movement::{
        Motion,
        scratch::Conflict,
        steering::queue::Steering,
        walkers::{Ground, LegColumns, Legs, Walkers},
    },
    tick::{
        SUBTICKS,
        due::Due,
        prefetch::{LEAD, prefetch, staggered},
    },
    zone::Zones,
};
use bevy_ecs::{entity::Entities, prelude::*};
use throng_nav::{Cell, Route, RouteStep, Spot};

/// Where an agent's components are during the pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct AgentIndex {
    table: u32,
    row: u32,
}

/// What is done to a move once the pass is over.
pub(super) enum MoveChange {
    Blocked {
        by: Entity,
        id: AgentId,
        is_enemy: bool,
    },
    Reaimed(Cell),
}

#[derive(Default)]
pub(super) struct ConflictMemory {
    conflicts: Vec<Conflict>,
    indices: Vec<AgentIndex>,
    /// By table id.
    tables: Vec<Option<u32>>,
    pub(super) detours: Detours,
    pub(super) pushes: PushMemory,
    pub(super) move_changes: Vec<(Entity, MoveChange)>,
    pub(super) tally: Tally,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) pushes: u64,
    pub(super) trades: u64,
    pub(super) waits: u64,
}

pub(super) struct ConflictPass<'a, 'b> {
    tables: Vec<(ActorColumns<'a>, LegColumns<'a>)>,
    entities: &'a Entities,
    pool: &'a IntentPool,
    pub(super) enmity: &'a Enmity,
    steering: &'a mut Steering,
    pub(super) knots: &'a mut Knots,
    /// Whoever stands and has this slot busy is at work.
    pub(super) hands: u64,
    pub(super) ground: Ground<'b>,
    pub(super) memory: &'a mut ConflictMemory,
    pub(super) now: u32,
}

impl<'b> ConflictPass<'_, 'b> {
    #[inline]
    pub(super) fn index_of(&self, agent: Entity) -> Option<AgentIndex> {
        let place = self.entities.get_spawned(agent).ok()?;
        let table = (*self.memory.tables.get(place.table_id.as_usize())?)?;
        let row = place.table_row.index() as u32;
        Some(AgentIndex { table, row })
    }

    #[inline]
    pub(super) fn holder(&self, occupancy: Occupancy) -> Option<AgentIndex> {
        self.index_of(occupancy.holder(self.entities)?)
    }

    #[inline]
    pub(super) fn columns(&self, index: AgentIndex) -> (&ActorColumns<'_>, &LegColumns<'_>, usize) {
        let (actors, legs) = &self.tables[index.table as usize];
        (actors, legs, index.row as usize)
    }

    #[inline]
    pub(super) fn entity(&self, index: AgentIndex) -> Entity {
        let (actors, _, row) = self.columns(index);
        actors.entities[row]
    }

    #[inline]
    pub(super) fn id(&self, index: AgentIndex) -> AgentId {
        let (actors, _, row) = self.columns(index);
        actors.agents[row].id
    }

    #[inline]
    pub(super) fn motion(&self, index: AgentIndex) -> &Motion {
        let (_, legs, row) = self.columns(index);
        &legs.motions[row]
    }

    #[inline]
    pub(super) fn spot(&self, index: AgentIndex) -> Spot {
        let (_, legs, row) = self.columns(index);
        legs.positions[row].spot
    }

    #[inline]
    pub(super) fn solid(&self, index: AgentIndex) -> Solid {
        let (_, legs, row) = self.columns(index);
        legs.solids
            .as_ref()
            .map(|solids| solids[row])
            .unwrap_or_default()
    }

    #[inline]
    pub(super) fn legs(&mut self, index: AgentIndex) -> Legs<'_> {
        self.tables[index.table as usize].1.row(index.row as usize)
    }

    #[inline]
    pub(super) fn change(&mut self, index: AgentIndex, change: impl FnOnce(&mut Solid)) {
        self.legs(index).solid.map(change);
    }

    #[inline]
    pub(super) fn floor(&self, spot: Spot) -> Option<&'b Floor> {
        let floors = self.ground.floors;
        floors
            .get(spot.map)
            .or_else(|| floors.lay(spot.map, self.ground.zones))
    }

    /// Its move, unless it only goes back to where it stood.
    pub(super) fn trip(&self, index: AgentIndex) -> Option<Intent> {
        let (actors, _, row) = self.columns(index);
        let mut intents = self
            .pool
            .list(actors.slots[row].head)
            .map(|(_, intent)| intent);
        intents.find(|intent| intent.kind.is_move() && intent.state.is_running())
    }

    /// Whether it has yet to take a step of this tick.
    #[inline]
    pub(super) fn is_due(&self, index: AgentIndex) -> bool {
        let (actors, legs, row) = self.columns(index);
        actors.move_due[row].0 == Due::at(self.now) && self.ground.may_step(&legs.motions[row])
    }

    /// Whether it may take the next step of its route out of turn.
    #[inline]
    pub(super) fn may_walk(&self, index: AgentIndex) -> bool {
        let (actors, legs, row) = self.columns(index);
        actors.move_due[row].0 != Due::NOW && self.ground.may_step(&legs.motions[row])
    }

    /// A route that is to be found again is left so.
    #[inline]
    pub(super) fn set_due(&mut self, index: AgentIndex, due: Due) {
        let own = &mut self.tables[index.table as usize].0.move_due[index.row as usize].0;
        *own = if *own == Due::NOW { Due::NOW } else { due };
    }

    /// Has it try again after so many ticks.
    #[inline]
    pub(super) fn wait(&mut self, index: AgentIndex, ticks: u32) {
        let now = self.now;
        self.change(index, |solid| solid.wait(now));
        self.memory.tally.waits += 1;
        self.set_due(index, Due::at(now + ticks.clamp(1, Due::SPOKES - 1)));
    }

    /// The ticks until its step ends.
    #[inline]
    pub(super) fn ticks_until_ready(&self, index: AgentIndex) -> u32 {
        ({ self.motion(index).stride.end }.div_ceil(SUBTICKS) as u32).saturating_sub(self.now)
    }

    /// The front of its route.
    #[inline]
    pub(super) fn ahead(&mut self, index: AgentIndex) -> Option<Ahead<'b>> {
        let (view, _) = self
            .ground
            .surface(self.spot(index).map, self.motion(index).class)?;
        let (_, legs, row) = self.columns(index);
        Some(self.ground.ahead(
            view,
            (&legs.positions[row], &legs.motions[row], &self.solid(index)),
        ))
    }

    /// Tells steering something about an agent.
    pub(super) fn steer(
        &mut self,
        index: AgentIndex,
        tell: impl FnOnce(&mut Steering, (Entity, AgentId), &mut Motion),
    ) {
        let who = (self.entity(index), self.id(index));
        tell(
            self.steering,
            who,
            &mut self.tables[index.table as usize].1.motions[index.row as usize],
        );
    }

    /// See [`Ground::reroute`].
    #[inline]
    pub(super) fn reroute(
        &mut self,
        index: AgentIndex,
        edit: impl FnOnce(&mut Route) -> (usize, usize),
    ) {
        let ((actors, legs), row) = (&mut self.tables[index.table as usize], index.row as usize);
        self.ground
            .reroute(actors.entities[row], &mut legs.row(row), edit);
    }

    /// Takes the next step of its route, whose cells must be free.
    pub(super) fn tread(&mut self, index: AgentIndex) {
        let ((actors, legs), row) = (&mut self.tables[index.table as usize], index.row as usize);
        let mut legs = legs.row(row);
        if let Some(step) = legs.motion.route.pop_step() {
            self.ground.tread(
                step,
                &mut legs,
                (&actors.entities[row], &actors.agents[row]),
            );
        }
        let due = self.ground.due_after_step(&legs);
        actors
            .pose_due
            .iter_mut()
            .for_each(|column| column[row].0 = Due::NOW);
        self.set_due(index, due);
    }

    /// The same of its own accord.
    #[inline]
    pub(super) fn walk_on(&mut self, index: AgentIndex) {
        self.change(index, Solid::stop_waiting);
        self.tread(index);
    }

    /// Returns whether it has stepped.
    #[inline]
    pub(super) fn sidestep(&mut self, index: AgentIndex, swerve: Swerve) -> bool {
        if let Some(RouteStep::Walk(heading)) = self.motion(index).route.next_step()
            && (swerve.0.iter())
                .any(|&turn| self.is_kept_from(index, RouteStep::Walk(heading.turned(turn)), index))
        {
            return false;
        }
        let (floor, row) = (self.floor(self.spot(index)), index.row as usize);
        let (actors, legs) = &mut self.tables[index.table as usize];
        let way = floor.and_then(|floor| {
            self.ground
                .sidestep(actors.entities[row], &mut legs.row(row), floor, swerve)
        });
        way.inspect(|_| self.walk_on(index)).is_some()
    }

    /// Ends its route where it is. Its move then ends as that of one who has arrived.
    pub(super) fn halt(&mut self, index: AgentIndex) {
        self.legs(index).motion.route.clear();
        self.change(index, Solid::stop_waiting);
        self.change(index, Solid::stand);
        self.set_due(index, Due::at(self.now + 1));
    }

    fn prefetch(&self, index: AgentIndex) {
        let (actors, legs, row) = self.columns(index);
        legs.prefetch(row);
        prefetch(&actors.move_due[row]);
        prefetch(&actors.entities[row]);
        prefetch(&actors.agents[row]);
    }

    /// Those in the three cells ahead, if its next is held.
    fn holders_ahead(&self, index: AgentIndex) -> [Option<Occupancy>; 3] {
        let (from, next) = (self.spot(index), self.motion(index).route.next_step());
        match (self.ground.floors.get(from.map), next) {
            (Some(floor), Some(RouteStep::Walk(way))) => {
                let at = |turn| floor.at(from.cell.toward(way.turned(turn), 1));
                [0, 1, 7].map(|turn| at(0).is_held().then(|| at(turn)))
            }
            _ => [None; 3],
        }
    }

    fn run(&mut self, conflicts: &[Conflict], at_gates: impl Iterator<Item = Entity>) {
        self.undo_knots();
        let mut indices = std::mem::take(&mut self.memory.indices);
        indices.extend(
            conflicts
                .iter()
                .filter_map(|conflict| self.index_of(conflict.agent)),
        );
        let mut neighbours = [[None; 3]; 16];
        for (turn, [first, second, third, fourth, last]) in staggered(&indices).enumerate() {
            first.inspect(|&index| self.prefetch(index));
            if let Some(index) = second {
                self.motion(index).route.next_byte().map(prefetch);
                self.ground
                    .prefetch_surroundings(self.columns(index).1, index.row as usize);
            }
            if let Some(index) = third {
                neighbours[turn % 16] = self
                    .holders_ahead(index)
                    .map(|occupancy| self.holder(occupancy?));
                neighbours[turn % 16]
                    .iter()
                    .flatten()
                    .for_each(|&index| self.prefetch(index));
            }
            for &index in neighbours[turn.wrapping_sub(LEAD) % 16]
                .iter()
                .flatten()
                .filter(|_| fourth.is_some())
            {
                self.motion(index).route.next_byte().map(prefetch);
            }
            last.inspect(|&index| self.resolve(index, 0));
        }
        self.end_pushing();
        for agent in at_gates {
            if let Some(index) = self.index_of(agent)
                && let Some(step) = self.motion(index).route.next_step()
                && let Some(gate) = self.gate_against(index, step)
            {
                self.go_round_gate(index, gate);
            }
        }
        indices.clear();
        self.memory.indices = indices;
    }
}

pub(super) fn resolve_conflicts(
    mut walkers: Walkers,
    (zones, entities): (Res<Zones>, &Entities),
    (enmity, mut standoffs, mut counters): (Res<Enmity>, ResMut<Standoffs>, ResMut<Counters>),
    (mut steering, mut knots): (ResMut<Steering>, ResMut<Knots>),
    mut memory: Local<ConflictMemory>,
) {
    standoffs.0.clear();
    let mut conflicts = std::mem::take(&mut memory.conflicts);
    let (now, mut at_gates) = (walkers.passes.clock.tick(), Vec::new());
    for scratch in walkers.walks.threads.iter_mut() {
        conflicts.append(&mut scratch.solids.conflicts);
        at_gates.extend(scratch.at_gates.drain(..).filter(|stop| stop.0 == now));
    }
    if conflicts.is_empty() && at_gates.is_empty() && knots.0.is_empty() {
        return memory.conflicts = conflicts;
    }
    let _span = tracing::info_span!("conflicts").entered();
    conflicts.sort_unstable_by_key(|conflict| conflict.rank);
    at_gates.sort_unstable();
    at_gates.dedup();
    if !conflicts.is_empty() {
        walkers.walks.floors.expect(zones.id_count());
    }
    let hands = walkers.passes.kinds.mask(Slot::HANDS);
    walkers.with_all(&zones, |mut tables, ground, pool| {
        tables.retain(|(actors, legs)| {
            (legs.solids.is_some() || !at_gates.is_empty()) && !actors.entities.is_empty()
        });
        memory.tables.clear();
        for (number, (actors, _)) in (0..).zip(&tables) {
            if let Ok(place) = entities.get_spawned(actors.entities[0]) {
                let (id, known) = (place.table_id.as_usize(), memory.tables.len());
                memory.tables.resize(known.max(id + 1), None);
                memory.tables[id] = Some(number);
            }
        }
        let (enmity, memory) = (&*enmity, &mut *memory);
        ConflictPass {
            tables,
            entities,
            pool,
            enmity,
            steering: &mut steering,
            knots: &mut knots,
            hands,
            ground,
            memory,
            now,
        }
        .run(&conflicts, at_gates.iter().map(|stop| stop.2));
    });
    for (agent, change) in memory.move_changes.drain(..) {
        walkers.with(&zones, agent, |actor, legs, _| match change {
            MoveChange::Blocked { by, id, is_enemy } => {
                standoffs.0.extend(is_enemy.then_some((agent, by)));
                legs.solid.iter_mut().for_each(|solid| solid.give_up_trip());
                actor.end_move(Err(Failure::Blocked(Blocker::new(id))));
            }
            MoveChange::Reaimed(cell) => {
                if let Some((handle, intent)) = actor.active_move() {
                    let is_to_cell =
                        matches!(intent.target(), Some(Target::Cell(_) | Target::InZone(..)));
                    let aim = if is_to_cell { cell } else { intent.aim.cell };
                    actor
                        .context
                        .pool
                        .update(handle.index(), |entry| entry.aim.cell = aim);
                }
            }
        });
    }
    let Tally {
        pushes,
        trades,
        waits,
    } = std::mem::take(&mut memory.tally);
    counters.add("conflicts", conflicts.len() as u64);
    counters.add("pushes", pushes);
    counters.add("trades", trades);
    counters.add("waits", waits);
    counters.add("detour_work", memory.detours.end_tick().into());
    conflicts.clear();
    memory.conflicts = conflicts;
}

impl Ground<'_> {
    /// Whether an agent is solid and has a step that begins in this tick.
    #[inline]
    pub(super) fn may_step(&self, motion: &Motion) -> bool {
        motion.is_solid() && !motion.is_stepping(self.tick()) && !motion.route.is_empty()
    }
}
