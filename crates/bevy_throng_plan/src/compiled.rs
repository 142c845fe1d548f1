//! A domain as the planner reads it: checked, numbered, and with every parameter filled in.

use super::{
    fact::{FactName, FactType},
    spec::Choice,
};
use bevy_throng_core::{brain::PreparedTask, nav::Cell};
use std::ops::Range;

/// A need is kept in millionths of a point, so that a slow rise is not rounded away.
pub(super) const NEED_UNIT: i64 = 1_000_000;
pub(super) const NEED_MAX: i32 = 100;

pub(super) struct Compiled {
    pub(super) name: String,
    pub(super) spec: Box<super::Domain>,
    /// Changes with anything that could make a running plan mean something else.
    pub(super) fingerprint: u64,
    pub(super) facts: Vec<FactInfo>,
    /// The first is the root.
    pub(super) tasks: Vec<TaskInfo>,
    pub(super) methods: Vec<MethodInfo>,
    pub(super) operators: Vec<Operator>,
    /// The values at which a rising need changes the answer of some condition.
    pub(super) thresholds: Vec<(u8, i32)>,
    /// One bit for each fact that a condition tests.
    pub(super) tested: u64,
    pub(super) has_holds: bool,
}

impl Compiled {
    /// What one plan counts against the budget.
    pub(super) fn weight(&self) -> u64 {
        (self.methods.len() + self.operators.len()) as u64
    }

    /// The facts that an operator's steps are aimed at, one bit each.
    pub(super) fn aims(&self, operator: u16) -> u64 {
        let actions = self.actions(operator).iter();
        actions.fold(0, |facts, action| match action.aim {
            Some(AimStep::Fact(fact) | AimStep::Random(Some(fact), _)) => facts | 1 << fact,
            _ => facts,
        })
    }

    #[inline]
    pub(super) fn operator(&self, id: u16) -> &Operator {
        &self.operators[usize::from(id)]
    }

    pub(super) fn actions(&self, operator: u16) -> &[ActionStep] {
        match &self.operators[usize::from(operator)].work {
            Work::Actions(actions) => actions,
            _ => &[],
        }
    }

    pub(super) fn fact(&self, name: &str) -> Option<usize> {
        self.facts.iter().position(|fact| fact.text == name)
    }
}

pub(super) struct FactInfo {
    pub(super) name: FactName,
    pub(super) text: &'static str,
    pub(super) kind: FactType,
    pub(super) is_of_zone: bool,
    /// Its place in a mind, which holds none of the zone's.
    pub(super) slot: u8,
    /// For a need, in [`NEED_UNIT`]s.
    pub(super) rise_per_tick: Option<i64>,
}

impl FactInfo {
    #[inline]
    pub(super) fn clamp(&self, value: i32) -> i32 {
        match self.kind {
            FactType::Number if self.rise_per_tick.is_some() => value.clamp(0, NEED_MAX),
            FactType::Number => value,
            _ => (value != 0).into(),
        }
    }
}

pub(super) struct TaskInfo {
    pub(super) label: String,
    pub(super) choice: Choice,
    pub(super) inertia: u32,
    pub(super) methods: Range<u16>,
}

pub(super) struct MethodInfo {
    pub(super) name: String,
    pub(super) task: u16,
    pub(super) when: Vec<Test>,
    pub(super) during: Vec<Test>,
    pub(super) score: i32,
    pub(super) score_per: Vec<(u8, i32)>,
    pub(super) steps: Vec<Link>,
}

#[derive(Clone, Copy)]
pub(super) enum Link {
    Task(u16),
    Operator(u16),
}

pub(super) struct Test {
    pub(super) text: String,
    /// It holds if any of these does.
    pub(super) ranges: Vec<(u8, std::ops::RangeInclusive<i32>)>,
}

pub(super) struct Operator {
    pub(super) label: String,
    pub(super) work: Work,
    pub(super) method: u16,
    /// It is one hold that needs no slot and no other hold, and so can be tried beside a running plan.
    pub(super) can_be_bid: bool,
}

pub(super) enum Work {
    Actions(Vec<ActionStep>),
    Set(u8, i32),
    Add(u8, i32),
    /// Ends the hold of the step before.
    Release,
    /// Goes back so many steps while the holds of that operator last.
    Repeat {
        steps: u16,
        hold: u16,
    },
}

pub(super) struct ActionStep {
    pub(super) kind: ActionStepKind,
    pub(super) priority: i8,
    pub(super) aim: Option<AimStep>,
    pub(super) is_held: bool,
    pub(super) name: Option<u16>,
    pub(super) slots: u64,
    /// It is in a `WhileHeld`.
    pub(super) is_repeated: bool,
}

pub(super) enum ActionStepKind {
    /// For a number of ticks in this range.
    Wait(u32, u32),
    /// With its range. The second goes as close as it can.
    Move(u16, Box<[PreparedTask; 2]>),
    Act(PreparedTask),
}

impl ActionStep {
    pub(super) fn is_move(&self) -> bool {
        matches!(self.kind, ActionStepKind::Move(..))
    }
}

#[derive(Clone, Copy)]
pub(super) enum AimStep {
    Random(Option<u8>, u16),
    Fact(u8),
    Held,
    Named(u16),
    Cell(Cell),
}

/// One entry of a plan, which is its tree written out depth first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Node {
    Enter(u16),
    Operator(u16),
    Leave,
}

impl Node {
    pub(super) const MAX_ID: usize = 0x7ffe;

    /// The operators of a part of a plan.
    #[inline]
    pub(super) fn operators(plan: &[u16]) -> impl DoubleEndedIterator<Item = u16> {
        plan.iter().filter_map(|&bits| match Self::unpack(bits) {
            Self::Operator(operator) => Some(operator),
            _ => None,
        })
    }

    #[inline]
    pub(super) fn pack(self) -> u16 {
        match self {
            Self::Enter(method) => method,
            Self::Operator(operator) => 0x8000 | operator,
            Self::Leave => u16::MAX,
        }
    }

    #[inline]
    pub(super) fn unpack(bits: u16) -> Self {
        match bits {
            u16::MAX => Self::Leave,
            0x8000.. => Self::Operator(bits & 0x7fff),
            method => Self::Enter(method),
        }
    }
}
