//! Cutting a route short.

use super::{Route, RouteStep};

impl Route {
    /// Keeps the first so many steps, at a cost that follows those.
    pub fn truncate(&mut self, mut steps: usize) {
        // The bytes from `kept` on stay as they are, and a run or a line that is cut is written anew.
        let (mut runs, mut kept) = (self.runs(), self.bytes.len());
        let mut cut = Vec::<(RouteStep, u8)>::new();
        while steps > 0
            && let Some((step, count)) = runs.next()
        {
            let taken = steps.min(count.into()) as u8;
            steps -= usize::from(taken);
            if taken == count && runs.line.steps == 0 {
                kept = runs.bytes.len();
                cut.clear();
            } else {
                cut.push((step, taken));
            }
        }
        let mut short = Self::default();
        for (step, count) in cut.into_iter().rev() {
            short.prepend(step, count.into());
        }
        short.bytes.extend_from_slice(&self.bytes[kept..]);
        *self = short;
    }
}
