//! The state of one agent's legs.

use super::{Speed, scratch::Walks, steering::queue::Steering};
use crate::{
    action::{Slots, alarm::MoveDue, slots::SlotFlags},
    agent::Position,
    route::RouteService,
    tick::{SUBTICKS, due::Due},
};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use throng_nav::{Cell, MoveClass, Route};

/// An agent's route, speed and present step.
///
/// `Changed<Motion>` never fires, since tracking it would double the memory that a step touches. Use
/// `Changed<Position>`, [`Stepped`](super::Stepped) or [`Agents::activity`](crate::Agents::activity).
// One cache line, since a quarter of all walkers touch it in every tick.
#[derive(Component, Clone, Debug, Reflect)]
#[type_path = "bevy_throng::movement::motion"]
#[reflect(opaque, Component, Debug)]
#[component(on_discard = withdraw)]
#[repr(align(64))]
pub struct Motion {
    pub(crate) route: Route,
    pub(crate) stride: Stride,
    /// The subticks of a straight step on normal ground, at the present gait.
    pub(crate) pace: u32,
    pub(crate) speed: Speed,
    pub(crate) class: MoveClass,
    pub(crate) flags: MotionFlags,
    /// Where in its last cell its latest move ends.
    pub(super) nook: u8,
}

/// The last step begun and the way into it: all that the visual needs.
#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(4))]
pub(crate) struct Stride {
    /// When the step ends, in subticks.
    pub(crate) end: u64,
    pub(crate) duration: u32,
    /// The time from `before` to `from`; 0 if the agent stood.
    pub(crate) lead: u32,
    pub(crate) from: Cell,
    pub(crate) before: Cell,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct MotionFlags: u8 {
        const RUNNING = 1;
        /// A route has been asked for and has not come.
        const AWAITING = 2;
        /// The target moved while the route was awaited.
        const STALE = 4;
        /// The agent is in the spatial index.
        const INDEXED = 8;
        const CLAIMS = 16;
        /// The agent is solid, and holds its cells on the floor.
        const SOLID = 32;
        /// In its last step it traded places. Only the pose reads this.
        const PASSING = 64;
        /// Its route is looked over for traffic or danger.
        const STEERED = 128;
    }
}

impl Stride {
    pub(crate) fn standing(cell: Cell) -> Self {
        Self {
            from: cell,
            before: cell,
            ..Self::default()
        }
    }

    /// Begins a step from `from` as soon as the last has ended, within the tick that ends at `now`.
    #[inline]
    pub(super) fn begin(&mut self, from: Cell, duration: u32, now: u64) {
        let tick_start = now - SUBTICKS;
        if self.end < tick_start {
            (self.before, self.lead) = (from, 0);
        } else if self.end.saturating_sub(self.duration.into()) <= tick_start {
            (self.before, self.lead) = (self.from, self.duration);
        } else {
            // Several steps in a tick: frames have yet to show the older ones, so they are joined.
            self.lead = self.lead.saturating_add(self.duration);
        }
        self.end = self.end.max(tick_start) + u64::from(duration);
        (self.from, self.duration) = (from, duration);
    }

    /// Slows the step so that it ends no sooner than this.
    #[inline]
    pub(super) fn stretch_to(&mut self, end: u64) {
        let more = end
            .saturating_sub(self.end)
            .min((u32::MAX - self.duration).into());
        (self.end, self.duration) = (self.end + more, self.duration + more as u32);
    }

    /// Takes what is left of the step at `from` at a new pace, with no jump of the visual.
    pub(super) fn change_pace(&mut self, from: u64, [old, new]: [u32; 2]) {
        let scaled = |time: u64| u128::from(time) * u128::from(new) / u128::from(old.max(1));
        let start = self.end.saturating_sub(self.duration.into());
        if let Some(left) = self
            .end
            .checked_sub(from.max(start))
            .filter(|&left| left > 0)
        {
            self.duration = scaled(self.duration.into()).clamp(1, u32::MAX.into()) as u32;
            self.end = from.max(start) + scaled(left).clamp(1, self.duration.into()) as u64;
        }
    }
}

impl Motion {
    pub(crate) fn new(cell: Cell) -> Self {
        Self {
            route: Route::default(),
            stride: Stride::standing(cell),
            pace: 0,
            speed: Speed::default(),
            class: MoveClass::WALKER,
            flags: MotionFlags::default(),
            nook: 0,
        }
    }

    /// Drops what it awaits, for an agent whose request nobody will answer.
    pub(crate) fn forget_request(&mut self) {
        self.flags
            .remove(MotionFlags::AWAITING | MotionFlags::STALE);
    }

    /// Whether its route, as far as is known, leads all the way.
    #[inline]
    pub(super) fn has_whole_route(&self) -> bool {
        !self
            .flags
            .intersects(MotionFlags::AWAITING | MotionFlags::STALE)
    }

    /// About how many ticks so many steps take.
    pub(super) fn ticks_for(&self, steps: usize) -> u32 {
        (u64::from(self.pace) * steps as u64 / SUBTICKS).min(u32::MAX.into()) as u32
    }

    /// The steps that are left, from the agent's [`Position`].
    pub fn route(&self) -> &Route {
        &self.route
    }

    /// The agent's speed.
    pub fn speed(&self) -> Speed {
        self.speed
    }

    /// Sets the speed of its next move. [`Orders::set_speed`](crate::Orders::set_speed) changes the present one too.
    pub fn set_speed(&mut self, speed: Speed) {
        self.speed = speed;
    }

    /// How it gets about, and how wide it is.
    pub fn class(&self) -> MoveClass {
        self.class
    }

    /// Whether its latest move is a run. It stays so after the move has ended.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.flags.contains(MotionFlags::RUNNING)
    }

    /// Whether it is solid, and has found room.
    #[inline]
    pub fn is_solid(&self) -> bool {
        self.flags.contains(MotionFlags::SOLID)
    }

    /// Whether its route is being found in the background. It may walk an earlier one meanwhile.
    pub fn is_awaiting_route(&self) -> bool {
        self.flags.contains(MotionFlags::AWAITING)
    }

    /// The [`SUBTICKS`] of a straight step on normal ground, in its latest move.
    pub fn pace(&self) -> u32 {
        self.pace
    }

    /// When its latest step ends, in [`SUBTICKS`] since tick 0 ended. A teleport sets it to 0.
    pub fn step_end(&self) -> u64 {
        self.stride.end
    }

    /// Whether it is between two cells at the end of a tick, such as [`TickClock::tick`].
    ///
    /// [`TickClock::tick`]: crate::TickClock::tick
    pub fn is_stepping(&self, tick: u32) -> bool {
        self.stride.end > u64::from(tick) * SUBTICKS
    }
}

/// Takes an agent off the floor, before its components go.
pub(super) fn leave_floor(world: &mut DeferredWorld, entity: Entity) {
    let Some(spot) = world.get(entity).map(Position::spot) else {
        return;
    };
    let Some(mut motion) = world
        .get_mut::<Motion>(entity)
        .filter(|motion| motion.is_solid())
    else {
        return;
    };
    motion.flags.remove(MotionFlags::SOLID);
    let class = motion.class;
    if let Some(walks) = world.get_resource::<Walks>() {
        walks.floors.lift(entity, spot, class);
    }
}

/// Has an agent's route found again, from a hook.
pub(super) fn void_route(world: &mut DeferredWorld, entity: Entity) {
    if let Some(mut slots) = world.get_mut::<Slots>(entity) {
        slots.flags.insert(SlotFlags::NEW_MOVE);
    }
    if let Some(mut due) = world.get_mut::<MoveDue>(entity) {
        due.0 = Due::NOW;
    }
}

fn withdraw(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    leave_floor(&mut world, entity);
    let is_steered = |motion: &Motion| motion.flags.contains(MotionFlags::STEERED);
    if world.get(entity).is_some_and(is_steered) {
        let steering = world.get_resource_mut::<Steering>();
        if let Some(booking) = steering.and_then(|mut steering| steering.forget(entity)) {
            world.resource_mut::<Walks>().layers.book(&booking, -1);
        }
    }
    if world.get(entity).is_some_and(Motion::is_awaiting_route)
        && let Some(mut service) = world.get_resource_mut::<RouteService>()
    {
        service.withdraw(entity);
    }
}
