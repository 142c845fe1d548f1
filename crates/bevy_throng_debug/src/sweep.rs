//! Looking at every agent, a slice in each frame.

use bevy::prelude::*;
use bevy_throng::Agent;

/// Keeps a frame's share small among a million agents.
const PER_FRAME: usize = 1024;

/// A search that starts again whenever it ends.
pub(crate) struct Sweep<T> {
    next: usize,
    found: Vec<T>,
}

impl<T> Default for Sweep<T> {
    fn default() -> Self {
        Self {
            next: 0,
            found: Vec::new(),
        }
    }
}

impl<T> Sweep<T> {
    /// Examines the next slice. After the last, returns all that was found.
    pub(crate) fn advance(
        &mut self,
        agents: &Query<Entity, With<Agent>>,
        mut examine: impl FnMut(Entity) -> Option<T>,
    ) -> Option<Vec<T>> {
        let (wanted, mut passed) = (self.next..self.next + PER_FRAME, 0);
        for table in agents.contiguous_iter().into_iter().flatten() {
            let [start, end] =
                [wanted.start, wanted.end].map(|at| at.saturating_sub(passed).min(table.len()));
            self.found
                .extend(table[start..end].iter().filter_map(|&agent| examine(agent)));
            passed += table.len();
        }
        self.next = wanted.end;
        (self.next >= passed).then(|| std::mem::take(self).found)
    }

    /// How far it has come among so many agents, in words.
    pub(crate) fn progress(&self, agents: usize) -> String {
        format!("Searching… {}%", self.next * 100 / agents.max(1))
    }
}
