//! The search's vector arithmetic. The public API runs only this processor's kind, so the file is
//! included to compare it with the plain one.

#[expect(dead_code, reason = "the search uses the rest")]
#[path = "../../src/lanes.rs"]
mod source;

use crate::seeded;
use proptest::prelude::*;
use source::{Lanes, Row, Task, run};

#[derive(Clone, Copy)]
struct EveryOperation(Row, Row);

impl Task for EveryOperation {
    type Output = ([Row; 9], u8);

    #[inline(always)]
    fn run<L: Lanes>(self) -> Self::Output {
        let (a, b) = (L::new(self.0), L::new(self.1));
        let results = [
            a.add(b),
            a.sub(b),
            a.mul(b),
            a.max(b),
            a.and(b),
            a.above(b),
            a.above(a),
            a.pick(self.1.map(|lane| lane & 7)),
            L::from_bytes(self.0.map(|lane| lane as u8)),
        ];
        (results.map(L::row), a.signs())
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn every_processor_gets_the_same_answers(a: Row, b: Row) {
        let task = EveryOperation(a, b);
        prop_assert_eq!(run(task), task.run::<Row>());
    }
}
