//! The actions by which an agent takes a job and does it. Their names have a prefix, since a game may
//! have a `consume` of its own.

use super::{ItemKind, JobKind};
use bevy_throng_core::action::{Action, Running, Slot};
use bevy_throng_plan::{Aim, Method, Step};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The action of having a job. It needs no slot, and waits until the board has one for its
/// [`Worker`](super::Worker). It is then ready, and aimed at one stop after another: each item to
/// fetch, and where to bring it or work. [`DoJob`] does what is to be done at a stop.
///
/// It succeeds when the job is done. However else it ends, the job and its items are free again.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TakeJob {
    pub(super) kind: Option<JobKind>,
}

impl TakeJob {
    /// The best job of any kind.
    pub fn any() -> Self {
        Self::default()
    }

    /// The best of one kind. In a method above the others, it calls a worker away from those.
    pub fn of_kind(kind: impl Into<JobKind>) -> Self {
        let kind = Some(kind.into());
        Self { kind }
    }

    /// A method that holds this, and walks to each stop and works there.
    #[track_caller]
    pub fn method(self, name: &str) -> Method {
        errand_method(name, self)
    }
}

impl Action for TakeJob {
    const NAME: &'static str = "job.take";
    const SLOTS: &'static [Slot] = &[];
}

/// The action of using up items, such as a meal. It reserves the nearest in its worker's area, or fails,
/// and is then run like [`TakeJob`]. They are gone only if it succeeds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Consume {
    pub(super) item: ItemKind,
    pub(super) amount: u32,
    pub(super) seconds: f32,
}

impl Consume {
    /// So many of a kind, which takes this long once they are in hand.
    pub fn new(item: impl Into<ItemKind>, amount: u32, time: Duration) -> Self {
        Self {
            item: item.into(),
            amount,
            seconds: time.as_secs_f32(),
        }
    }

    /// A method that holds this, fetches the items and uses them. Add its effect with [`Method::then`].
    #[track_caller]
    pub fn method(self, name: &str) -> Method {
        errand_method(name, self)
    }
}

impl Action for Consume {
    const NAME: &'static str = "job.consume";
    const SLOTS: &'static [Slot] = &[];
}

/// The action of picking up, putting down or working, at the stop that its agent's [`TakeJob`] or
/// [`Consume`] is aimed at. It fails with `OutOfRange` more than one cell away, and plays the clip `work`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DoJob {
    pub(super) ticks: u32,
    pub(super) done: u32,
}

impl Action for DoJob {
    const NAME: &'static str = "job.do";
    const SLOTS: &'static [Slot] = &[Slot::HANDS, Slot::LEGS];
    const CLIP: Option<&'static str> = Some("work");
}

#[track_caller]
fn errand_method(name: &str, hold: impl Action) -> Method {
    let round = [
        Step::go_to(Aim::held()).within(1),
        Step::act(DoJob::default()).at(Aim::held()),
    ];
    Method::new(name)
        .then(Step::hold(hold))
        .then(Step::while_held(round))
}

pub(super) fn work(mut running: Running<DoJob>) {
    running.par_for_each(|mut action| {
        action.done = action.done.saturating_add(1);
        if action.done >= action.ticks {
            action.succeed();
        }
    });
}
