//! The two actions that move an agent.

use crate::action::{Target, Task, kind_id::KindId, task::Body};
use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use std::sync::Arc;
use throng_nav::{Area, Cell, ClassView};

/// The action of walking an optimal route to a target. It needs the legs, and succeeds when the
/// visual has all but arrived.
///
/// An agent that is already on its way to about the same place walks on while a long route is found,
/// and then joins that route.
#[derive(Clone, Debug)]
#[must_use]
pub struct GoTo {
    target: Option<Target>,
    cells: Option<Vec<Cell>>,
    argument: MoveArgument,
}

impl GoTo {
    /// To a cell, a cell of another zone, or an agent wherever it goes meanwhile.
    pub fn new(target: impl Into<Target>) -> Self {
        Self {
            target: Some(target.into()),
            cells: None,
            argument: MoveArgument::default(),
        }
    }

    /// To whichever of these cells of the agent's zone is quickest to reach.
    pub fn nearest_of(cells: impl IntoIterator<Item = Cell>) -> Self {
        Self {
            target: None,
            cells: Some(cells.into_iter().collect()),
            argument: MoveArgument::default(),
        }
    }

    /// Any cell within this range will do, [walls counted](throng_nav::Goal::within). The target itself
    /// may then be closed.
    pub fn within(mut self, range: u16) -> Self {
        self.argument.range = range;
        self
    }

    /// Only those cells of the range will do from which the target can be seen, as an archer needs.
    pub fn in_sight(mut self) -> Self {
        self.argument.needs_sight = true;
        self
    }

    /// Ends so far from the centre of its last cell, in columns and rows from −0.5 to 0.5. Only its
    /// [`Pose`](crate::pose::Pose) shows that, to within a thirtieth of a cell.
    /// [`ZonePoints::cell`](crate::zone::ZonePoints::cell) finds the cell and the offset of a point.
    pub fn ending_at(mut self, offset: Vec2) -> Self {
        self.argument.tag = super::nook::pack(offset).into();
        self
    }

    /// Runs.
    pub fn running(mut self) -> Self {
        self.argument.runs = true;
        self
    }

    /// Takes no portal after an agent, and fails if that leaves the zone.
    pub fn in_own_zone(mut self) -> Self {
        self.argument.stays_in_zone = true;
        self
    }

    /// Has its route found before those that are not urgent, in any zone. It is meant for the few that
    /// somebody watches, such as a player's: urgent routes are found one at a time.
    pub fn urgent(mut self) -> Self {
        self.argument.is_urgent = true;
        self
    }

    /// If there is no way, goes as close as it can, and succeeds there. A solid agent also stops
    /// beside a goal on which somebody stands. [`FellShort`](super::FellShort) tells either from an arrival.
    pub fn or_closest(mut self) -> Self {
        self.argument.or_closest = true;
        self
    }
}

impl From<GoTo> for Task {
    #[inline]
    fn from(go_to: GoTo) -> Self {
        let mut task = Self::of(Body::Move(
            KindId::GO_TO,
            go_to.argument.pack(),
            go_to.cells.map(Arc::new),
        ));
        task.target = go_to.target;
        task
    }
}

/// The action of staying near another agent, across zones too. It ends only by being stopped or
/// by failing. If no way leads to the leader, it waits ten seconds for one before it fails.
#[derive(Clone, Debug)]
#[must_use]
pub struct Follow {
    leader: Entity,
    argument: MoveArgument,
}

impl Follow {
    /// Stays within `range` cells of the leader.
    pub fn new(leader: Entity, range: u16) -> Self {
        let argument = MoveArgument::within(range);
        Self { leader, argument }
    }

    /// Runs.
    pub fn running(mut self) -> Self {
        self.argument.runs = true;
        self
    }

    /// See [`GoTo::in_sight`].
    pub fn in_sight(mut self) -> Self {
        self.argument.needs_sight = true;
        self
    }

    /// See [`GoTo::urgent`].
    pub fn urgent(mut self) -> Self {
        self.argument.is_urgent = true;
        self
    }

    /// Takes no portal, and fails if the leader leaves the zone.
    pub fn in_own_zone(mut self) -> Self {
        self.argument.stays_in_zone = true;
        self
    }
}

impl From<Follow> for Task {
    fn from(follow: Follow) -> Self {
        let body = Body::Move(KindId::FOLLOW, follow.argument.pack(), None);
        Self::of(body).target(follow.leader)
    }
}

/// What a move keeps in its intent's argument.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MoveArgument {
    pub(crate) range: u16,
    pub(crate) runs: bool,
    pub(crate) or_closest: bool,
    /// Takes no portal, even after an agent.
    pub(crate) stays_in_zone: bool,
    pub(crate) is_urgent: bool,
    pub(crate) needs_sight: bool,
    /// It has no range, and those bits hold its speed limit.
    pub(crate) is_march: bool,
    /// Its march cannot get to where it was sent. It takes the bit of `needs_sight`.
    pub(crate) is_cut_off: bool,
    /// In hundredths of a cell a second, or 0.
    pub(crate) speed_limit: u16,
    /// What the moves of one march share. For a follow, the second in which it was cut off. For any other
    /// move, where in its last cell it ends. Or 0.
    pub(crate) tag: u16,
}

impl MoveArgument {
    pub(crate) const LAST_TAG: u16 = (1 << 10) - 1;

    pub(crate) fn within(range: u16) -> Self {
        Self {
            range,
            ..Self::default()
        }
    }

    /// Whether the move may end on a cell, when its target covers this area.
    pub(super) fn is_met(self, view: ClassView, cell: Cell, target: Area) -> bool {
        let (own, nearest) = (view.class().footprint(cell), target.nearest_to(cell));
        cell.level == nearest.level
            && own.distance(target) <= self.range
            && match self.needs_sight {
                true => view.grid().line_of_sight(own.nearest_to(nearest), nearest),
                false => view.is_in_range(cell, nearest, self.range),
            }
    }

    #[inline]
    pub(crate) fn pack(self) -> u32 {
        u32::from(self.range | self.speed_limit)
            | u32::from(self.runs) << 16
            | u32::from(self.or_closest) << 17
            | u32::from(self.stays_in_zone) << 18
            | u32::from(self.is_urgent) << 19
            | u32::from(self.needs_sight | self.is_cut_off) << 20
            | u32::from(self.is_march) << 21
            | u32::from(self.tag) << 22
    }

    #[inline]
    pub(crate) fn unpack(bits: u32) -> Self {
        let is_march = bits >> 21 & 1 == 1;
        Self {
            range: bits as u16 * u16::from(!is_march),
            speed_limit: bits as u16 * u16::from(is_march),
            is_march,
            needs_sight: bits >> 20 & 1 == 1 && !is_march,
            is_cut_off: bits >> 20 & 1 == 1 && is_march,
            tag: (bits >> 22) as u16,
            runs: bits >> 16 & 1 == 1,
            or_closest: bits >> 17 & 1 == 1,
            stays_in_zone: bits >> 18 & 1 == 1,
            is_urgent: bits >> 19 & 1 == 1,
        }
    }
}
