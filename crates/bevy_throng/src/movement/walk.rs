//! Taking steps.

use super::{Motion, motion::MotionFlags, routing::RouteScratch};
use crate::{
    action::{
        actor::Actor,
        columns::{ActorColumns, ActorData, Chunk},
        kinds::KindId,
        passes::{Passes, Select},
    },
    agent::{Agent, AgentId, Position},
    diagnostics::Counters,
    tick::{
        SUBTICKS, ThrongSettings,
        due::{Due, Wanted},
        parallel::{PerThread, impl_columns, untracked},
        prefetch::{prefetch, staggered},
    },
    zone::Zones,
};
use bevy_ecs::{
    change_detection::{ContiguousMut, Tick},
    prelude::*,
    system::{SystemChangeTick, SystemParam},
};
use std::time::Duration;
use throng_nav::{Cell, ClassView, Cost, MapId, MoveClass, RouteStep, Spot};

/// The side of the spatial index's blocks, as a power of two.
pub(crate) const BLOCK_SHIFT: u16 = 3;
/// √2 in 16 fractional bits.
const DIAGONAL: u64 = 92_682;

/// A step that has begun, or a teleport, in a zone that is
/// [`reporting_steps`](crate::zone::Zone::reporting_steps): what a server sends to its clients.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stepped {
    /// Who steps.
    pub agent: Entity,
    /// Its id.
    pub id: AgentId,
    /// Where it was.
    pub from: Position,
    /// Where it is now.
    pub to: Position,
    /// How long the step takes; zero for a teleport.
    pub duration: Duration,
}

/// An indexed agent has left its block.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub(crate) agent: Entity,
    pub(crate) from: Spot,
    pub(crate) to: Spot,
}

/// What one thread gathers while it moves agents.
#[derive(Default)]
pub(crate) struct WalkScratch {
    steps: u64,
    stepped: Vec<Stepped>,
    /// Rows of the chunk in hand.
    arrived: Vec<usize>,
    crossings: Vec<Crossing>,
    /// Agents whose routes were read after an edit.
    pub(super) checked: u64,
    pub(super) routes: RouteScratch,
    pub(super) unhoused: Vec<super::damage::Unhoused>,
}

#[derive(Resource, Default)]
pub(crate) struct Walks {
    pub(super) threads: PerThread<WalkScratch>,
    /// Pass by pass, so that each agent's are in order.
    crossings: Vec<Crossing>,
}

impl Walks {
    pub(crate) fn has_crossings(&self) -> bool {
        !self.crossings.is_empty() || self.threads.iter().any(|own| !own.crossings.is_empty())
    }

    pub(super) fn has_unhoused(&self) -> bool {
        self.threads.iter().any(|own| !own.unhoused.is_empty())
    }

    /// Those that the spatial index has yet to follow.
    pub(crate) fn crossings(&mut self) -> &mut Vec<Crossing> {
        for scratch in self.threads.iter_mut() {
            self.crossings.append(&mut scratch.crossings);
        }
        &mut self.crossings
    }
}

/// Some rows of the components that moving changes.
pub(crate) struct LegColumns<'a> {
    pub(crate) motions: &'a mut [Motion],
    pub(crate) positions: &'a mut [Position],
    changed: &'a mut [Tick],
}
impl_columns!(LegColumns {
    motions,
    positions,
    changed
});

/// One agent's row of them.
pub(crate) struct Legs<'a> {
    pub(crate) motion: &'a mut Motion,
    pub(crate) position: &'a mut Position,
    /// When Bevy last saw the position change.
    changed: &'a mut Tick,
}

impl LegColumns<'_> {
    #[inline]
    pub(super) fn prefetch(&self, row: usize) {
        prefetch(&self.motions[row]);
        prefetch(&self.positions[row]);
        prefetch(&self.changed[row]);
    }

    #[inline]
    pub(crate) fn row(&mut self, row: usize) -> Legs<'_> {
        Legs {
            motion: &mut self.motions[row],
            position: &mut self.positions[row],
            changed: &mut self.changed[row],
        }
    }
}

/// What moving an agent needs besides the agent.
pub(crate) struct Ground<'a> {
    pub(crate) zones: &'a Zones,
    pub(crate) scratch: &'a mut WalkScratch,
    pub(super) tick_rate: u32,
    /// The end of this tick, in subticks.
    now: u64,
    arrival_percent: u64,
    this_run: Tick,
    /// Neighbours in a table mostly share these.
    last: Option<(MapId, MoveClass, ClassView<'a>, bool)>,
}

/// The agents that can move, for parallel passes and for work on one.
#[derive(SystemParam)]
pub(crate) struct Walkers<'w, 's> {
    pub(crate) passes: Passes<'w>,
    pub(crate) query: Query<'w, 's, (ActorData, &'static mut Motion, &'static mut Position)>,
    pub(crate) walks: ResMut<'w, Walks>,
    settings: Res<'w, ThrongSettings>,
    change_tick: SystemChangeTick,
}

impl Walkers<'_, '_> {
    fn ground<'a>(
        &self,
    ) -> impl for<'b> Fn(&'b Zones, &'b mut WalkScratch) -> Ground<'b> + Sync + use<'a> {
        let (tick, tick_rate) = (self.passes.clock.tick(), self.passes.clock.rate());
        let arrival_percent = self.settings.arrival_percent.min(100).into();
        let this_run = self.change_tick.this_run();
        move |zones, scratch| Ground {
            zones,
            scratch,
            tick_rate,
            now: u64::from(tick.max(1)) * SUBTICKS,
            arrival_percent,
            this_run,
            last: None,
        }
    }

    pub(crate) fn visit(
        &mut self,
        zones: &Zones,
        select: Select,
        work: impl Fn(&mut Chunk, &mut LegColumns, &[usize], &mut Ground) + Sync,
    ) {
        let ground = self.ground();
        self.walks.crossings();
        let tables = self.query.contiguous_iter_mut().into_iter().flatten();
        let (tables, mut ticks): (Vec<_>, Vec<_>) = tables
            .map(|(actors, motions, positions)| {
                let (positions, ticks) = ContiguousMut::bypass_change_detection_split(positions);
                ((actors, untracked(motions), positions), ticks)
            })
            .unzip();
        let tables = tables.into_iter().zip(&mut ticks);
        let tables = tables.map(|((actors, motions, positions), ticks)| {
            let changed = ticks.changed_mut();
            (
                ActorColumns::new(actors),
                LegColumns {
                    motions,
                    positions,
                    changed,
                },
            )
        });
        self.passes.visit(
            tables,
            select,
            &mut self.walks.threads,
            |chunk, legs, rows, scratch| {
                work(chunk, legs, rows, &mut ground(zones, scratch));
            },
        );
        self.walks.crossings();
    }

    /// Works on one agent, if it exists.
    pub(crate) fn with<R>(
        &mut self,
        zones: &Zones,
        agent: Entity,
        work: impl FnOnce(&mut Actor, &mut Legs, &mut Ground) -> R,
    ) -> Option<R> {
        let mut ground = self.ground()(zones, self.walks.threads.first());
        let (item, mut motion, mut position) = self.query.get_mut(agent).ok()?;
        let mut changed = position.last_changed();
        let mut legs = Legs {
            motion: motion.bypass_change_detection(),
            position: position.bypass_change_detection(),
            changed: &mut changed,
        };
        let result = self
            .passes
            .with(item, |actor| work(actor, &mut legs, &mut ground));
        if changed != position.last_changed() {
            position.set_changed();
        }
        Some(result)
    }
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
    /// `None` once the agent has arrived.
    #[inline(always)]
    pub(super) fn advance(&mut self, legs: &mut Legs, who: (&Entity, &Agent)) -> Option<u32> {
        while legs.motion.stride.end <= self.now {
            let step = legs.motion.route.pop_step()?;
            self.take(step, legs, who);
        }
        let stride = legs.motion.stride;
        let slack = u64::from(stride.duration) * self.arrival_percent / 100;
        let next = stride
            .end
            .saturating_sub(slack * u64::from(legs.motion.route.is_empty()));
        (next > self.now).then(|| next.div_ceil(SUBTICKS) as u32)
    }

    #[inline]
    fn take(&mut self, step: RouteStep, legs: &mut Legs, who: (&Entity, &Agent)) {
        let (old, motion) = (*legs.position, &mut *legs.motion);
        let to = step.destination(old.spot);
        let (view, reports_steps) = self.surface(to.map, motion.class).unzip();
        let cost = view.map(|view| view.open_cost(to.cell));
        let length = match step {
            RouteStep::Walk(direction) => [1 << 16, DIAGONAL][usize::from(direction.is_diagonal())],
            RouteStep::Link(cell) => u64::from(RouteStep::link_length(old.cell(), cell)) << 16,
            _ => 1 << 16,
        };
        let on_normal_ground = (u64::from(motion.pace) * length) >> 16;
        let duration = on_normal_ground * u64::from(cost.unwrap_or(Cost::NORMAL).0) / 10;
        let duration = duration.clamp(1, u32::MAX.into()) as u32;
        motion.stride.begin(old.cell(), duration, self.now);
        legs.position.spot = to;
        if let RouteStep::Portal(_) = step {
            legs.position.zone = self.zones.zone(to.map).unwrap_or(old.zone);
            (motion.stride.from, motion.stride.before) = (to.cell, to.cell);
        }
        self.scratch.steps += 1;
        let is_news = reports_steps != Some(false) || old.spot.map != to.map;
        self.moved(legs, old, who, is_news.then_some(duration));
    }

    /// Puts an agent somewhere at once. Its route is found again from there.
    pub(crate) fn relocate(
        &mut self,
        actor: &mut Actor,
        legs: &mut Legs,
        zone: Entity,
        spot: Spot,
    ) {
        let old = std::mem::replace(legs.position, Position { zone, spot });
        legs.motion.stride = super::motion::Stride::standing(spot.cell);
        legs.motion.route.clear();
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
            None => self.arrive(actor, legs.motion),
        }
    }

    #[inline]
    fn arrive(&mut self, actor: &mut Actor, motion: &mut Motion) {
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
        actor.end_first(Ok(()), |_, intent| {
            intent.kind == KindId::GO_TO && intent.state.is_running()
        });
        self.scratch.routes.recycle(&mut motion.route);
        actor.move_due.0 = Due::NEVER;
    }
}

pub(super) fn step(mut walkers: Walkers, zones: Res<Zones>) {
    let _span = tracing::info_span!("step").entered();
    let select = Select::Move(Wanted::at(walkers.passes.clock.tick()));
    walkers.visit(&zones, select, |chunk, legs, rows, ground| {
        let mut arrived = std::mem::take(&mut ground.scratch.arrived);
        for [first, _, _, last] in staggered(rows) {
            first.inspect(|&row| legs.prefetch(row));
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
                ground.arrive(&mut chunk.actor(row), &mut legs.motions[row]);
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
        sorted.append(&mut scratch.stepped);
    }
    sorted.sort_by_key(|step| step.id);
    messages.write_batch(sorted.drain(..));
}
