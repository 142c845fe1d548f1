//! What a game asks of an agent: one action, or a tree of them.

use super::{Action, Target, kind_id::KindId};
use std::{any::Any, sync::Arc, time::Duration};
use throng_nav::Cell;

pub(super) const MAX_DEPTH: usize = 64;

/// An action's typed data, shared by whoever may start it.
pub(crate) type Payload = Arc<dyn Any + Send + Sync>;

/// Something that holds or does not. See [`Task::until`] and [`Task::only_while`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// The agent is within this many cells of the target, on its level.
    Within(Target, u16),
    /// This much time has passed.
    Elapsed(Duration),
    /// The game's [condition](super::ActionAppExt::add_condition) of this name holds for the agent.
    Game(&'static str),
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
    pub(super) depth: usize,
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
pub(crate) enum BuiltInData {
    Cells(Arc<Vec<Cell>>),
    Group(Arc<Group>),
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
    Fallback,
    /// With the rounds that have yet to begin, or `u32::MAX` for no end.
    Repeat(u32),
    Resume,
    /// Its criterion must hold, where that of any other ends the task.
    While,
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

    /// One after another until one succeeds. Fails with the last, or with one that is stopped from outside.
    pub fn fallback(tasks: impl IntoIterator<Item = Self>) -> Self {
        Self::group(Mode::Fallback, tasks, None)
    }

    /// Succeeds at once if the criterion holds, and otherwise fails.
    pub fn check(criterion: Criterion) -> Self {
        Self::group(Mode::While, [], Some(criterion))
    }

    /// Succeeds, and cancels what still runs, as soon as the criterion holds.
    pub fn until(self, criterion: Criterion) -> Self {
        self.wrapped(Mode::All, Some(criterion))
    }

    /// Starts only if the criterion holds, and fails as soon as it does not.
    pub fn only_while(self, criterion: Criterion) -> Self {
        self.wrapped(Mode::While, Some(criterion))
    }

    /// Runs it so many times, unless it fails. A round takes a tick at least.
    pub fn repeat(self, times: u32) -> Self {
        self.wrapped(Mode::Repeat(times), None)
    }

    /// Runs it again and again, until it fails or is cancelled.
    pub fn forever(self) -> Self {
        self.repeat(u32::MAX)
    }

    /// Each of its actions that is interrupted, stunned or teleported is queued again, and starts over when
    /// it can. The task goes on from there.
    pub fn resuming(self) -> Self {
        match &self.body {
            Body::Group(group) if group.mode == Mode::Resume || self.depth > MAX_DEPTH => self,
            Body::Group(group) => {
                let parts = group.children.iter().cloned().map(Self::resuming);
                let Self { body, depth, .. } = Self::group(group.mode, parts, group.until);
                Self {
                    body,
                    depth,
                    ..self
                }
            }
            _ => self.wrapped(Mode::Resume, None),
        }
    }

    fn wrapped(self, mode: Mode, criterion: Option<Criterion>) -> Self {
        let (priority, replaces) = (self.priority, self.replaces);
        Self {
            priority,
            replaces,
            ..Self::group(mode, [self], criterion)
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
