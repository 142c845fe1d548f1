//! A lane's work between two ticks. Whoever comes first does it, Bevy's async pool or the next tick,
//! so a game that keeps that pool busy does not hold the tick up.

use super::lane::{Allowance, Lane};
use crate::tick::parallel::{self, lock};
use bevy_tasks::{AsyncComputeTaskPool, Task, TaskPool};
use std::sync::{Arc, Mutex};
use throng_nav::Atlas;

pub(super) struct Shift {
    state: Arc<Mutex<ShiftState>>,
    /// Dropping it withdraws it from the pool's queue.
    _task: Option<Task<()>>,
}

struct ShiftState {
    lane: Option<Lane>,
    /// Until the work is done. An edit would have to copy maps that are still shared.
    work: Option<(Arc<Atlas>, Allowance)>,
}

impl ShiftState {
    fn finish(&mut self) {
        if let Some((lane, (atlas, allowance))) = self.lane.as_mut().zip(self.work.take()) {
            let _span = tracing::info_span!("background_routes").entered();
            lane.work(&atlas, allowance);
        }
    }
}

impl Shift {
    pub(super) fn begin(lane: Lane, atlas: &Arc<Atlas>, allowance: Allowance) -> Self {
        let work = lane.has_work().then(|| (atlas.clone(), allowance));
        // With no other thread, the pool would only hold up a frame, if it ran at all.
        let is_for_pool = work.is_some() && !cfg!(target_family = "wasm");
        let state = Arc::new(Mutex::new(ShiftState {
            lane: Some(lane),
            work,
        }));
        let _task = is_for_pool.then(|| {
            let (pool, state) = (
                AsyncComputeTaskPool::get_or_init(TaskPool::default),
                state.clone(),
            );
            pool.spawn(async move {
                // If the tick has it, the tick does the work.
                state
                    .try_lock()
                    .into_iter()
                    .for_each(|mut state| state.finish());
            })
        });
        Self { state, _task }
    }

    /// Does the work that nobody has begun, waits for the rest, and gives the lanes back.
    pub(super) fn end_all(shifts: &mut Vec<Self>) -> impl Iterator<Item = Lane> {
        let is_waiting = |shift: &&Self| {
            shift
                .state
                .try_lock()
                .is_ok_and(|state| state.work.is_some())
        };
        // From the back, since the pool begins at the front.
        let waiting = shifts.iter().rev().filter(is_waiting).collect();
        parallel::share(waiting, 0..parallel::threads(), |shift, _| {
            shift
                .state
                .try_lock()
                .into_iter()
                .for_each(|mut state| state.finish());
        });
        shifts.drain(..).filter_map(|shift| {
            let mut state = lock(&shift.state);
            state.finish();
            state.lane.take()
        })
    }
}
