//! What a game asks of an agent: one action, or a tree of them.

use super::{
    Action, OrderError,
    intent::Intent,
    kinds::{ActionKinds, KindId},
    owner::Author,
    table::Payload,
};
use crate::tick::TickClock;
use bevy_ecs::{entity::MapEntities, prelude::*};
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};
use std::{any::Any, sync::Arc, time::Duration};
use throng_nav::Cell;

pub(super) const MAX_DEPTH: usize = 64;

/// What an action is aimed at.
// Saves of the first format hold its variants by position, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect, Serialize, Deserialize)]
#[type_path = "bevy_throng::action::task"]
#[non_exhaustive]
pub enum Target {
    /// A cell of the agent's own zone. A move to it takes no portal.
    Cell(Cell),
    /// A cell of a zone. A move to it takes portals where they are shorter.
    InZone(Entity, Cell),
    /// Another agent. If that is despawned, the action fails with
    /// [`TargetGone`](super::Failure::TargetGone).
    Agent(Entity),
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cell(cell) => cell.fmt(f),
            Self::InZone(zone, cell) => write!(f, "{cell} of zone {zone}"),
            Self::Agent(agent) => write!(f, "entity {agent}"),
        }
    }
}

impl MapEntities for Target {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::InZone(entity, _) | Self::Agent(entity) = self {
            *entity = mapper.get_mapped(*entity);
        }
    }
}

impl From<Cell> for Target {
    fn from(cell: Cell) -> Self {
        Self::Cell(cell)
    }
}

impl From<Entity> for Target {
    fn from(agent: Entity) -> Self {
        Self::Agent(agent)
    }
}

/// When a task is done although its actions are not. See [`Task::until`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// The agent is within this many cells of the target, on its level.
    Within(Target, u16),
    /// This much time has passed.
    Elapsed(Duration),
}

/// The action of doing nothing for a while. It needs no slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait(pub Duration);

/// One action or a tree of them, to give to [`Orders::start`](crate::Orders::start).
///
/// ```
/// # use bevy_throng::prelude::*;
/// # use std::time::Duration;
/// let errand = Task::sequence([
///     GoTo::new(Cell::new(4, 2)).into(),
///     Wait(Duration::from_secs(3)).into(),
///     GoTo::new(Cell::new(0, 0)).running().into(),
/// ])
/// .priority(5)
/// .timeout(Duration::from_secs(60));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Task {
    pub(crate) body: Body,
    pub(crate) target: Option<Target>,
    pub(crate) priority: Option<i8>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) replaces: bool,
    depth: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Typed(&'static str, Payload),
    /// With its argument.
    Move(KindId, u32, Option<Arc<Vec<Cell>>>),
    Wait(Duration),
    Group(Arc<Group>),
}

/// What a built-in action has besides its intent.
#[derive(Clone, Debug)]
pub(crate) enum Bulk {
    Cells(Arc<Vec<Cell>>),
    Group(Arc<Group>),
}

/// What goes with a new intent.
#[derive(Clone)]
pub(crate) enum Cargo<'a> {
    None,
    Typed(&'a dyn Any),
    Bulk(Bulk),
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) mode: Mode,
    pub(crate) children: Vec<Task>,
    pub(crate) until: Option<Criterion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Sequence,
    All,
    Race,
}

impl Task {
    /// A task of one action, to set its priority, timeout or target.
    pub fn new(action: impl Into<Self>) -> Self {
        action.into()
    }

    /// One after another, with no tick between. Fails with the first that fails.
    pub fn sequence(tasks: impl IntoIterator<Item = Self>) -> Self {
        Self::group(Mode::Sequence, tasks, None)
    }

    /// Side by side until all have succeeded. If one fails, the others are cancelled.
    pub fn all(tasks: impl IntoIterator<Item = Self>) -> Self {
        Self::group(Mode::All, tasks, None)
    }

    /// Side by side until one ends, which decides the outcome. The others are cancelled.
    pub fn race(tasks: impl IntoIterator<Item = Self>) -> Self {
        Self::group(Mode::Race, tasks, None)
    }

    /// Succeeds, and cancels what still runs, as soon as the criterion holds.
    pub fn until(self, criterion: Criterion) -> Self {
        let (priority, replaces) = (self.priority, self.replaces);
        Self {
            priority,
            replaces,
            ..Self::group(Mode::All, [self], Some(criterion))
        }
    }

    /// A higher priority interrupts a lower one. Orders have 0 and a brain's tasks its own, unless
    /// they say otherwise; the parts of a task inherit its own.
    pub fn priority(self, priority: i8) -> Self {
        let priority = Some(priority);
        Self { priority, ..self }
    }

    /// Fails with [`TimedOut`](super::Failure::TimedOut) after this long, time in the queue included.
    pub fn timeout(self, timeout: Duration) -> Self {
        let timeout = Some(timeout);
        Self { timeout, ..self }
    }

    /// Runs another task beside this one, until either ends. The priority, and whether it replaces
    /// earlier orders, stay this one's.
    pub fn beside(self, other: impl Into<Self>) -> Self {
        let (priority, replaces) = (self.priority, self.replaces);
        Self {
            priority,
            replaces,
            ..Self::race([self, other.into()])
        }
    }

    /// Aims the action. A standing agent turns to face the target.
    pub fn target(self, target: impl Into<Target>) -> Self {
        let target = Some(target.into());
        Self { target, ..self }
    }

    /// Cancels the game's earlier orders for the same slots, and so does not queue behind them.
    pub fn replacing(self) -> Self {
        let replaces = true;
        Self { replaces, ..self }
    }

    #[inline]
    pub(crate) fn of(body: Body) -> Self {
        let depth = match &body {
            Body::Group(group) => group.children.iter().map(|child| child.depth + 1).max(),
            _ => None,
        };
        Self {
            body,
            target: None,
            priority: None,
            timeout: None,
            replaces: false,
            depth: depth.unwrap_or(0),
        }
    }

    pub(super) fn group(
        mode: Mode,
        tasks: impl IntoIterator<Item = Self>,
        until: Option<Criterion>,
    ) -> Self {
        let mut children: Vec<_> = tasks.into_iter().collect();
        // A tree that is too deep is cut here and refused when ordered, so nothing recurses far.
        let is_too_deep = children.iter().any(|child| child.depth >= MAX_DEPTH);
        children.retain(|_| !is_too_deep);
        let mut task = Self::of(Body::Group(Arc::new(Group {
            mode,
            children,
            until,
        })));
        task.depth += usize::from(is_too_deep) * (MAX_DEPTH + 1);
        task
    }

    /// Every slot that the task may use, or why it cannot be run.
    #[inline]
    pub(crate) fn slots(&self, kinds: &ActionKinds) -> Result<u64, OrderError> {
        match &self.body {
            _ if self.depth > MAX_DEPTH => Err(OrderError::TooDeep),
            Body::Wait(_) => Ok(0),
            Body::Move(kind, ..) => Ok(kinds.get(*kind).slots),
            Body::Typed(name, action) => {
                let kind = kinds.of_type((**action).type_id());
                Ok(kinds
                    .get(kind.ok_or(OrderError::UnknownAction(name))?)
                    .slots)
            }
            Body::Group(group) => {
                let mut children = group.children.iter();
                children.try_fold(0, |mask, child| Ok(mask | child.slots(kinds)?))
            }
        }
    }

    /// The task's own intent and data. Its actions must have been checked by [`Self::slots`].
    #[inline]
    pub(crate) fn intent(
        &self,
        author: Author,
        kinds: &ActionKinds,
        clock: &TickClock,
    ) -> (Intent, Cargo<'_>) {
        let (kind, argument, cargo) = match &self.body {
            Body::Typed(_, action) => {
                let kind = kinds.of_type((**action).type_id());
                (kind.unwrap_or(KindId::WAIT), 0, Cargo::Typed(&**action))
            }
            Body::Move(kind, argument, None) => (*kind, *argument, Cargo::None),
            Body::Move(kind, argument, Some(cells)) => {
                (*kind, *argument, Cargo::Bulk(Bulk::Cells(cells.clone())))
            }
            Body::Wait(duration) => (KindId::WAIT, clock.ticks_in(*duration), Cargo::None),
            Body::Group(group) => (KindId::GROUP, 0, Cargo::Bulk(Bulk::Group(group.clone()))),
        };
        let priority = self.priority.unwrap_or(author.priority);
        let mut intent = Intent::new(kind, author.owner, priority).aimed_at(self.target);
        intent.argument = argument;
        if let Some(timeout) = self.timeout {
            intent.deadline = clock.tick().saturating_add(clock.ticks_in(timeout));
        }
        (intent, cargo)
    }
}

impl<A: Action> From<A> for Task {
    fn from(action: A) -> Self {
        Self::of(Body::Typed(A::NAME, Arc::new(action)))
    }
}

impl From<Wait> for Task {
    #[inline]
    fn from(Wait(duration): Wait) -> Self {
        Self::of(Body::Wait(duration))
    }
}
