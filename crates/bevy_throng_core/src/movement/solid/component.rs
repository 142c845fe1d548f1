//! The component that makes an agent solid, and what a game can set and order of it.

use crate::{
    action::{OrderError, Orders, intent::Intent},
    agent::{Faction, Position},
    movement::{
        Motion, MoveArgument,
        motion::{MotionFlags, leave_floor, void_route},
        scratch::Walks,
    },
    state::Loading,
};
use bevy_ecs::{
    entity_disabling::Disabled, lifecycle::HookContext, prelude::*, world::DeferredWorld,
};
use bevy_reflect::Reflect;

/// Makes an agent take up room: it never shares a cell with another solid agent, and does not slip
/// between two that touch at a corner. Other agents pass through it, and so does everyone while it is
/// dead or disabled.
///
/// Its routes go round traffic. It steps round those in its way, pushes friends aside, and as a last
/// resort trades places with one. An enemy, or a friend who is stunned or holds its ground, must be walked
/// round, or the move fails with [`Failure::Blocked`](crate::action::Failure::Blocked). One that is put
/// on a taken cell is [`Displaced`](crate::movement::Displaced) to the nearest free one.
///
/// It can be inserted and removed at any time. [`Crowd`](super::Crowd) tells who stands where and who waits.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_throng::movement::solid"]
#[reflect(opaque, Component, Debug)]
#[component(on_insert = opt_in, on_discard = opt_out)]
pub struct Solid {
    /// The tick in which its move was queued or it was last cornered, or [`Self::NO_TRIP`].
    pub(crate) trip_since: u32,
    /// The first tick in which it could not step, or 0.
    pub(crate) waiting_since: u32,
    /// The first tick in which it was held up or moved since it last came nearer than ever, or 0.
    pub(super) stalled_since: u32,
    /// How many steps it has lost since then.
    pub(super) steps_lost: u16,
    /// The tag of its latest move, if that was a march; or 0.
    pub(crate) march: u16,
    /// How many steps at the front of its route differ from what the index of long routes holds.
    pub(super) strayed: u8,
    pub(crate) faction: Faction,
    pub(crate) flags: SolidFlags,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct SolidFlags: u16 {
        const HOLDS_GROUND = 1;
        const DEAD = 2;
        /// It waits for room at its goal, or behind one who does.
        const QUEUED = 4;
        /// Within the pass: it has asked for its next cell.
        const HAS_ASKED = 8;
        /// Within the pass: it is being dealt with, and nobody may move it.
        const IN_HAND = 16;
        /// Within the pass: it could not go on of its own accord, and could not be pushed.
        const CANNOT_GO_ON = 32;
        const CANNOT_BE_PUSHED = 64;
        /// It was pushed where there was no way out but back, and so goes first for the rest of its trip.
        const CORNERED = 128;
        /// It has found no way round a friend who is at work.
        const INSISTS = 256;
        /// It has no trip, and is cornered until it is out of somebody's way.
        const LEAVING = 512;
        /// It has gone round a body on this trip, and a sidestep must not lead it back there.
        const DETOURED = 1024;
    }
}

impl Default for Solid {
    fn default() -> Self {
        Self {
            trip_since: Self::NO_TRIP,
            waiting_since: 0,
            stalled_since: 0,
            steps_lost: 0,
            march: 0,
            strayed: 0,
            faction: Faction::NEUTRAL,
            flags: SolidFlags::empty(),
        }
    }
}

impl Solid {
    pub(crate) const NO_TRIP: u32 = u32::MAX;

    /// One that nobody pushes while it stands, such as a guard. See [`Orders::hold_ground`].
    pub fn holding_ground() -> Self {
        let flags = SolidFlags::HOLDS_GROUND;
        Self {
            flags,
            ..Self::default()
        }
    }

    /// Whether it holds its ground.
    pub fn holds_ground(&self) -> bool {
        self.flags.contains(SolidFlags::HOLDS_GROUND)
    }

    /// One that stops still belongs to its march.
    pub(crate) fn begin_trip(&mut self, trip: Option<&Intent>) {
        self.stop_waiting();
        (self.stalled_since, self.steps_lost) = (0, 0);
        self.flags.remove(
            SolidFlags::CORNERED | SolidFlags::INSISTS | SolidFlags::LEAVING | SolidFlags::DETOURED,
        );
        self.trip_since = trip.map_or(Self::NO_TRIP, |trip| trip.since);
        if let Some(argument) = trip.map(|trip| MoveArgument::unpack(trip.argument)) {
            self.march = argument.tag * u16::from(argument.is_march);
        }
    }

    /// Notes that its route has ended.
    #[inline]
    pub(super) fn stand(&mut self) {
        if self.flags.contains(SolidFlags::LEAVING) {
            self.begin_trip(None);
        }
    }

    /// One that fails has no place in its march that a comrade could take.
    pub(crate) fn give_up_trip(&mut self) {
        self.begin_trip(None);
        self.march = 0;
    }

    /// Notes that the front of its route has been replaced by a search, and filed again.
    pub(crate) fn take_new_way(&mut self) {
        (self.strayed, self.steps_lost) = (0, 0);
    }

    /// Notes that it has been given a comrade's route.
    pub(super) fn take_place(&mut self) {
        (self.stalled_since, self.steps_lost) = (0, 0);
    }

    #[inline]
    pub(super) fn wait(&mut self, now: u32) {
        self.waiting_since += now * u32::from(self.waiting_since == 0);
        self.stall(now);
    }

    #[inline]
    pub(super) fn stall(&mut self, now: u32) {
        self.stalled_since += now * u32::from(self.stalled_since == 0);
    }

    #[inline]
    pub(super) fn count_step(&mut self) {
        self.strayed = self.strayed.saturating_sub(1);
        match self.steps_lost {
            0 => {
                self.stalled_since = 0;
                self.flags.remove(SolidFlags::INSISTS);
            }
            _ => self.steps_lost -= 1,
        }
    }

    pub(crate) fn stop_waiting(&mut self) {
        self.waiting_since = 0;
        self.flags.remove(SolidFlags::QUEUED);
    }
}

/// How solid agents give way. It can be changed between ticks, and is saved.
#[derive(Resource, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SolidSettings {
    /// Whether two friends may trade places when nothing else helps; true. Without it, a move for which
    /// nobody can make way fails with [`Blocked`](crate::action::Failure::Blocked).
    pub trading: bool,
}

impl Default for SolidSettings {
    fn default() -> Self {
        Self { trading: true }
    }
}

/// The agents whose move an enemy has ended in this tick, by standing in the way.
#[derive(Resource, Default)]
pub struct Standoffs(pub(super) Vec<(Entity, Entity)>);

impl Standoffs {
    /// Each with that enemy, in an order that is the same in every run.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, Entity)> {
        self.0.iter().copied()
    }
}

impl Orders<'_> {
    /// Sets whether a [`Solid`] agent holds its ground: while it stands, not even a friend moves it.
    /// It is refused with [`OrderError::NotSolid`] for any other entity.
    pub fn hold_ground(&mut self, agent: Entity, holds: bool) {
        self.push_fallible(agent, hold_ground, (agent, holds));
    }
}

fn hold_ground(
    In((agent, holds)): In<(Entity, bool)>,
    mut solids: Query<&mut Solid, Allow<Disabled>>,
) -> Result<(), OrderError> {
    let mut solid = solids.get_mut(agent).map_err(|_| OrderError::NotSolid)?;
    solid.flags.set(SolidFlags::HOLDS_GROUND, holds);
    Ok(())
}

fn opt_in(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    // A copy, such as that of a cloned entity, has no trip.
    if !world.contains_resource::<Loading>()
        && let Some(mut solid) = world.get_mut::<Solid>(entity)
    {
        let flags = solid.flags & SolidFlags::HOLDS_GROUND;
        *solid = Solid {
            flags,
            ..Solid::default()
        };
    }
    if let Some(mut motion) = world.get_mut::<Motion>(entity) {
        motion.flags.remove(MotionFlags::SOLID);
    }
    // One that is in no zone yet is noted when it gets there.
    let is_placed = world
        .get::<Position>(entity)
        .is_some_and(Position::is_placed);
    if let Some(mut walks) = world.get_resource_mut::<Walks>().filter(|_| is_placed) {
        walks.place_later(entity);
    }
}

fn opt_out(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    leave_floor(&mut world, entity);
    void_route(&mut world, entity);
}
