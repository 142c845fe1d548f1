//! `--rollback`: what a peer of a networked game does when input comes late.

use crate::Result;
use bevy_ecs::prelude::*;
use bevy_throng::{run_tick, save::Checkpoint};
use std::collections::VecDeque;

pub(super) struct Rollback {
    ticks: usize,
    /// One after each of the last ticks, oldest first.
    checkpoints: VecDeque<Checkpoint>,
}

impl Rollback {
    pub(super) fn new(ticks: u8) -> Self {
        Self {
            ticks: ticks.into(),
            checkpoints: VecDeque::new(),
        }
    }

    /// Goes back, and runs up to the present again. `AfterTick` must be running, so that it does not run again.
    pub(super) fn after_tick(&mut self, world: &mut World) -> Result<()> {
        if self.checkpoints.len() == self.ticks
            && let Some(oldest) = self.checkpoints.pop_front()
        {
            oldest.restore(world)?;
            (0..self.ticks).for_each(|_| run_tick(world));
        }
        self.checkpoints.push_back(Checkpoint::take(world)?);
        Ok(())
    }
}
