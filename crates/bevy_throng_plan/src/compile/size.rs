//! Limits that keep a small domain from asking for huge work, in the compiler or in the planner.

use super::{Compiler, Result};
use crate::{Compound, spec::ConditionSpec};
use throng_text::symbol::Value;

const MAX_PARAMETERS: usize = 32;
/// In one task. A random choice takes time by the square of this.
const MAX_METHODS: usize = 256;
/// Conditions and terms of the score, in one method. A search may try it 10,000 times.
const MAX_TESTS: usize = 128;
/// With each task written out once for each list of arguments.
const MAX_EXPANDED_BYTES: usize = 8 << 20;

impl Compiler<'_> {
    pub(super) fn check_size(&self, task: &Compound) -> Result<()> {
        let name = &task.name;
        if task.parameters.len() > MAX_PARAMETERS {
            let cause = format!("the task `{name}` has more than {MAX_PARAMETERS} parameters");
            return self.fail(name, cause);
        } else if task.methods.len() > MAX_METHODS {
            let cause = format!("the task `{name}` has more than {MAX_METHODS} methods");
            return self.fail(name, cause);
        }
        for method in &task.methods {
            let name = &method.name;
            if tests(&method.when) + tests(&method.during) + method.score_per.len() > MAX_TESTS {
                let cause =
                    format!("`{name}` has more than {MAX_TESTS} conditions and score terms");
                return self.fail(name, cause);
            }
        }
        Ok(())
    }

    pub(super) fn count_expansion(&mut self, task: &Compound, arguments: &[Value]) -> Result<()> {
        let written = throng_text::ron_text::options()
            .to_string(task)
            .unwrap_or_default();
        let longest = arguments
            .iter()
            .map(|argument| argument.to_string().len())
            .max();
        let filled_in = written
            .matches('$')
            .count()
            .saturating_mul(longest.unwrap_or(0));
        self.expanded_bytes = filled_in.saturating_add(self.expanded_bytes + written.len());
        match self.expanded_bytes <= MAX_EXPANDED_BYTES {
            true => Ok(()),
            false => self.fail(
                &task.name,
                "the domain is too large: with its parameters filled in, it takes over 8 MiB",
            ),
        }
    }
}

fn tests(conditions: &[ConditionSpec]) -> usize {
    let count = |condition: &ConditionSpec| match condition {
        ConditionSpec::Any(conditions) => tests(conditions).max(1),
        _ => 1,
    };
    conditions.iter().map(count).sum()
}
