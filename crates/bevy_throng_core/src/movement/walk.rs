//! Taking steps.

use super::{
    Motion, MoveArgument, Stepped,
    motion::MotionFlags,
    scratch::{Crossing, Walks},
    shortfall::MoveEnd,
    walkers::{Ground, Legs, Walkers},
};
use crate::{
    action::{actor::Actor, intent::Intent, kind_id::KindId, passes::Select},
    agent::{Agent, Position},
    diagnostics::Counters,
    tick::{
        SUBTICKS,
        due::{Due, Wanted},
        elapsed,
        prefetch::{prefetch, staggered},
    },
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::time::Duration;
use throng_nav::{Cell, ClassView, Cost, MapId, MoveClass, RouteStep, Spot};

/// The side of the spatial index's blocks, as a power of two.
pub(crate) const BLOCK_SHIFT: u16 = 3;
/// √2 in 16 fractional bits.
const DIAGONAL: u64 = 92_682;

/// How many [`SUBTICKS`] a step takes at a [pace](Motion::pace), into a cell of this cost. It begins
/// when [the last one ends](Motion::step_end), or with the tick if the agent stood.
#[inline]
pub fn step_time(pace: u32, from: Cell, step: RouteStep, cost: Cost) -> u32 {
    time_of(pace, step, |to| RouteStep::link_length(from, to), cost)
}

/// The same on the grid where the step ends, which knows its cost and the length of a link.
#[inline(always)]
pub(crate) fn time_over(view: ClassView, pace: u32, from: Cell, step: RouteStep) -> u32 {
    let cost = view.step_time(step.destination(from.into()).cell);
    time_of(pace, step, |to| view.grid().link_length(from, to), cost)
}

#[inline(always)]
fn time_of(pace: u32, step: RouteStep, link_length: impl FnOnce(Cell) -> u32, cost: Cost) -> u32 {
    let length = match step {
        RouteStep::Walk(direction) => [1 << 16, DIAGONAL][usize::from(direction.is_diagonal())],
        RouteStep::Link(cell) => u64::from(link_length(cell)) << 16,
        _ => 1 << 16,
    };
    let on_normal_ground = u64::from(pace).saturating_mul(length) >> 16;
    (on_normal_ground * u64::from(cost.0) / 10).clamp(1, u32::MAX.into()) as u32
}

impl<'a> Ground<'a> {
    #[inline]
    pub(super) fn surface(
        &mut self,
        map: MapId,
        class: MoveClass,
    ) -> Option<(ClassView<'a>, bool)> {
        if !matches!(self.last, Some((known, by, ..)) if known == map && by == class) {
            let reports_steps = self.zones.entry(map)?.reports_steps;
            self.last = Some((map, class, self.zones.view(map, class)?, reports_steps));
        }
        self.last
            .map(|(.., view, reports_steps)| (view, reports_steps))
    }

    /// Begins every step that falls in this tick. Returns the tick of the next, or of the arrival;
    /// `None` once the agent has arrived. A solid agent's steps are left for later in the tick.
    #[inline(always)]
    pub(super) fn advance(&mut self, legs: &mut Legs, who: (&Entity, &Agent)) -> Option<u32> {
        while legs.motion.stride.end <= self.now {
            if legs.motion.is_solid() {
                return (!legs.motion.route.is_empty()).then(|| self.tick());
            }
            if !self.layers.gates.is_empty() && self.stops_at_gate(legs, who) {
                return Some(self.tick() + 1);
            }
            let step = legs.motion.route.pop_step()?;
            self.take(step, legs, who);
        }
        self.next_due(legs.motion)
    }

    /// Leaves one who is not solid, and whose next step is into an enemy's gate, to the pass for conflicts.
    #[inline(never)]
    fn stops_at_gate(&mut self, legs: &Legs, (&entity, agent): (&Entity, &Agent)) -> bool {
        let step = legs.motion.route.next_step();
        let stops = step.is_some_and(|step| self.gate_against(legs, step).is_some());
        let stop = (self.tick(), agent.id, entity);
        self.scratch.at_gates.extend(stops.then_some(stop));
        stops
    }

    #[inline]
    pub(super) fn tick(&self) -> u32 {
        (self.now / SUBTICKS) as u32
    }

    /// The tick in which a step ends, or the last one is as good as over, if that is a later one.
    #[inline(always)]
    pub(super) fn next_due(&self, motion: &Motion) -> Option<u32> {
        let stride = motion.stride;
        let slack = u64::from(stride.duration) * self.arrival_percent / 100;
        let next = stride
            .end
            .saturating_sub(slack * u64::from(motion.route.is_empty()));
        (next > self.now).then(|| next.div_ceil(SUBTICKS) as u32)
    }

    // A call would pass the step through memory, and stall on reading it back.
    #[inline(always)]
    pub(super) fn take(&mut self, step: RouteStep, legs: &mut Legs, who: (&Entity, &Agent)) {
        let (old, motion) = (*legs.position, &mut *legs.motion);
        let to = step.destination(old.spot);
        let (view, reports_steps) = self.surface(to.map, motion.class).unzip();
        let duration = match view {
            Some(view) => time_over(view, motion.pace, old.cell(), step),
            None => step_time(motion.pace, old.cell(), step, Cost::NORMAL),
        };
        motion.stride.begin(old.cell(), duration, self.now);
        legs.position.spot = to;
        if let RouteStep::Portal(_) = step {
            legs.position.zone = self.zones.zone(to.map).unwrap_or(old.zone);
            (motion.stride.from, motion.stride.before) = (to.cell, to.cell);
        }
        // A route is looked over only as far as its next stairs or portal.
        if !matches!(step, RouteStep::Walk(_)) && self.layers.has_danger(legs.position) {
            self.scratch.rerouted.push(*who.0);
        }
        self.scratch.steps += 1;
        let is_news = reports_steps != Some(false) || old.spot.map != to.map;
        self.moved(legs, old, who, is_news.then_some(duration));
    }

    /// Takes a solid agent off the floor.
    pub(super) fn lift(&self, agent: Entity, legs: &mut Legs) {
        if legs.motion.is_solid() {
            self.floors
                .lift(agent, legs.position.spot, legs.motion.class);
            legs.motion.flags.remove(MotionFlags::SOLID);
        }
    }

    /// Has the next intake find room for an agent, if it is solid.
    pub(super) fn place_later(&mut self, agent: Entity, legs: &Legs) {
        let unplaced = &mut self.scratch.solids.unplaced;
        unplaced.extend(legs.solid.is_some().then_some(agent));
    }

    /// Puts an agent somewhere at once. Its route is found again from there.
    pub(crate) fn relocate(
        &mut self,
        actor: &mut Actor,
        legs: &mut Legs,
        zone: Entity,
        spot: Spot,
    ) {
        self.lift(*actor.entity, legs);
        self.place_later(*actor.entity, legs);
        let old = std::mem::replace(legs.position, Position { zone, spot });
        legs.motion.stride = super::motion::Stride::standing(spot.cell);
        legs.motion.route.clear();
        legs.motion.nook = 0;
        if old.is_placed() != legs.position.is_placed() {
            actor.slots.held_until = if old.is_placed() { u32::MAX } else { 0 };
            actor.slot_due.0 = Due::NOW;
        }
        actor.wake_brain();
        actor.void_route();
        actor.wake_pose();
        let report = old.is_placed().then_some(0);
        self.moved(legs, old, (actor.entity, actor.agent), report);
    }

    #[inline]
    fn moved(
        &mut self,
        legs: &mut Legs,
        old: Position,
        who: (&Entity, &Agent),
        report: Option<u32>,
    ) {
        *legs.changed = self.this_run;
        let block = |Spot { map, cell }: Spot| {
            let Cell { x, y, level } = cell;
            (map, x >> BLOCK_SHIFT, y >> BLOCK_SHIFT, level)
        };
        if legs.motion.flags.contains(MotionFlags::INDEXED)
            && block(old.spot) != block(legs.position.spot)
        {
            let (agent, from, to) = (*who.0, old.spot, legs.position.spot);
            self.scratch.crossings.push(Crossing { agent, from, to });
        }
        if let Some(subticks) = report {
            self.report(old, *legs.position, who, subticks);
        }
    }

    #[cold]
    fn report(&mut self, from: Position, to: Position, who: (&Entity, &Agent), subticks: u32) {
        let mut entries = [from, to]
            .into_iter()
            .filter_map(|at| self.zones.entry(at.spot.map));
        if entries.any(|entry| entry.reports_steps) {
            self.scratch.stepped.push(Stepped {
                agent: *who.0,
                id: who.1.id,
                from,
                to,
                duration: Duration::from_secs(subticks.into()) / (SUBTICKS as u32 * self.tick_rate),
            });
        }
    }

    /// Walks on, or ends the move if the agent has arrived.
    #[inline]
    pub(super) fn walk(&mut self, actor: &mut Actor, legs: &mut Legs) {
        match self.advance(legs, (actor.entity, actor.agent)) {
            Some(tick) => actor.move_due.0 = Due::at(tick),
            None => self.arrive(actor, legs.motion, legs.position),
        }
    }

    #[inline]
    fn arrive(&mut self, actor: &mut Actor, motion: &mut Motion, position: &Position) {
        if motion
            .flags
            .intersects(MotionFlags::AWAITING | MotionFlags::STALE)
        {
            actor.move_due.0 = if motion.is_awaiting_route() {
                Due::NEVER
            } else {
                Due::NOW
            };
            return;
        }
        let is_go_to = |intent: &Intent| intent.kind == KindId::GO_TO && intent.state.is_running();
        let trip = actor.intents().find(|(_, intent)| is_go_to(intent));
        if let Some((handle, intent)) = &trip {
            self.scratch.trips += 1;
            let ticks = elapsed(intent.since, self.tick());
            self.scratch.longest_trip = self.scratch.longest_trip.max(ticks);
            if MoveArgument::unpack(intent.argument).or_closest {
                self.scratch.doubtful_ends.push(MoveEnd {
                    id: actor.agent.id,
                    handle: *handle,
                    intent: *intent,
                    position: *position,
                    class: motion.class,
                });
            }
            actor.end(*handle, Ok(()));
        }
        self.scratch.routes.recycle(&mut motion.route);
        // One that is solid has its trip closed with the next routes.
        if trip.is_none() || !motion.is_solid() {
            actor.move_due.0 = Due::NEVER;
        }
    }
}

pub(super) fn step(mut walkers: Walkers, zones: Res<Zones>) {
    let _span = tracing::info_span!("step").entered();
    let select = Select::Move(Wanted::at(walkers.passes.clock.tick()));
    walkers.visit(&zones, select, |chunk, legs, rows, ground| {
        let mut arrived = std::mem::take(&mut ground.scratch.arrived);
        // Neighbours in a table mostly share their ground.
        let sample = rows
            .first()
            .and_then(|&row| ground.surface(legs.positions[row].spot.map, legs.motions[row].class));
        let varied = sample
            .map(|(view, _)| view)
            .filter(|view| view.uniform_cost().is_none());
        for [first, _, third, last] in staggered(rows) {
            first.inspect(|&row| legs.prefetch(row));
            if let Some((view, row)) = varied.zip(third)
                && let Some(step) = legs.motions[row].route.steps().next()
            {
                view.cost_byte(step.destination(legs.positions[row].spot).cell)
                    .map(prefetch);
            }
            let Some(row) = last else { continue };
            let who = (&chunk.columns.entities[row], &chunk.columns.agents[row]);
            match ground.advance(&mut legs.row(row), who) {
                Some(tick) => chunk.columns.move_due[row].0 = Due::at(tick),
                None => {
                    chunk.prefetch_slots(row);
                    arrived.push(row);
                }
            }
        }
        for [first, second, last] in staggered(&arrived) {
            first.inspect(|&row| chunk.prefetch_first_intent(row));
            second.inspect(|&row| chunk.prefetch_second_intent(row));
            if let Some(row) = last {
                ground.arrive(
                    &mut chunk.actor(row),
                    &mut legs.motions[row],
                    &legs.positions[row],
                );
            }
        }
        arrived.clear();
        ground.scratch.arrived = arrived;
    });
}

/// Sends the steps of the pass that has just run, in order of agent.
pub(crate) fn publish(
    mut walks: ResMut<Walks>,
    mut counters: ResMut<Counters>,
    mut messages: MessageWriter<Stepped>,
    mut sorted: Local<Vec<Stepped>>,
) {
    for scratch in walks.threads.iter_mut() {
        counters.add("steps", std::mem::take(&mut scratch.steps));
        counters.add("trips", std::mem::take(&mut scratch.trips));
        let longest = counters
            .get("longest_trip")
            .max(scratch.longest_trip.into());
        counters.set("longest_trip", longest);
        sorted.append(&mut scratch.stepped);
    }
    sorted.sort_by_key(|step| step.id);
    messages.write_batch(sorted.drain(..));
}
