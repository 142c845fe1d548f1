//! The conditions, aims and arguments of a domain in Rust, and how facts make them.

use super::{
    Fact, Step,
    spec::{AimSpec, ConditionSpec, StepSpec},
};
use bevy_throng_core::{action::Target, nav::Cell};
use throng_text::symbol::Value;

/// A test of facts, which a [`Fact`] makes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Condition(pub(super) ConditionSpec);

impl Condition {
    /// Holds if one of these does.
    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        let conditions = conditions.into_iter().map(|condition| condition.0);
        Self(ConditionSpec::Any(conditions.collect()))
    }
}

/// How a step finds its [`Target`] when it starts. A target [`Fact`] makes two more kinds.
#[derive(Clone, Debug)]
#[must_use]
pub struct Aim(pub(super) AimSpec);

impl Aim {
    /// This cell of the agent's zone.
    pub fn cell(Cell { x, y, level }: Cell) -> Self {
        Self(AimSpec::Cell(x, y, level))
    }

    /// A uniformly random other cell within this range that the agent can reach.
    pub fn random(range: u16) -> Self {
        Self(AimSpec::Random(range))
    }

    /// What the innermost held action has found, such as a reserved place.
    pub fn held() -> Self {
        Self(AimSpec::Held)
    }

    /// What the innermost hold of this [name](Step::named) has found.
    #[track_caller]
    pub fn named(name: &str) -> Self {
        Self(AimSpec::Named(name.into()))
    }
}

/// A number or a name, as given to a task's parameter. Where a number is needed, `"$name"` may stand
/// for a parameter.
#[derive(Clone, Debug)]
pub struct Argument(pub(super) Value);

impl From<i32> for Argument {
    fn from(number: i32) -> Self {
        f64::from(number).into()
    }
}

impl From<f64> for Argument {
    fn from(number: f64) -> Self {
        Self(Value::Number(number))
    }
}

impl From<&str> for Argument {
    #[track_caller]
    fn from(name: &str) -> Self {
        Self(Value::Name(name.into()))
    }
}

impl Fact<bool> {
    /// The condition that it is true.
    #[track_caller]
    pub fn is_true(self) -> Condition {
        Condition(ConditionSpec::Is(self.named()))
    }

    /// The condition that it is false.
    #[track_caller]
    pub fn is_false(self) -> Condition {
        Condition(ConditionSpec::Not(self.named()))
    }

    /// The effect of setting it.
    #[track_caller]
    pub fn set(self, value: bool) -> Step {
        Step(StepSpec::Set(self.named(), Value::Number(value.into())))
    }
}

impl Fact<i32> {
    /// The condition that it is `value` or more.
    #[track_caller]
    pub fn at_least(self, value: impl Into<Argument>) -> Condition {
        Condition(ConditionSpec::AtLeast(self.named(), value.into().0))
    }

    /// The condition that it is less than `value`.
    #[track_caller]
    pub fn below(self, value: impl Into<Argument>) -> Condition {
        Condition(ConditionSpec::Below(self.named(), value.into().0))
    }

    /// The condition that it is `value`.
    #[track_caller]
    pub fn equals(self, value: impl Into<Argument>) -> Condition {
        Condition(ConditionSpec::Equals(self.named(), value.into().0))
    }

    /// The effect of setting it.
    #[track_caller]
    pub fn set(self, value: impl Into<Argument>) -> Step {
        Step(StepSpec::Set(self.named(), value.into().0))
    }

    /// The effect of adding to it.
    #[track_caller]
    pub fn increase(self, amount: impl Into<Argument>) -> Step {
        Step(StepSpec::Add(self.named(), amount.into().0))
    }
}

impl Fact<Option<Target>> {
    /// The condition that there is a target.
    #[track_caller]
    pub fn is_set(self) -> Condition {
        Condition(ConditionSpec::Is(self.named()))
    }

    /// The condition that there is none.
    #[track_caller]
    pub fn is_unset(self) -> Condition {
        Condition(ConditionSpec::Not(self.named()))
    }

    /// The effect of forgetting the target.
    #[track_caller]
    pub fn clear(self) -> Step {
        Step(StepSpec::Clear(self.named()))
    }

    /// Aims at the target. A move follows the fact when it changes; an action keeps its target.
    #[track_caller]
    pub fn aim(self) -> Aim {
        Aim(AimSpec::Fact(self.named()))
    }

    /// Aims at a random reachable cell within this range of the target, which must be a cell.
    #[track_caller]
    pub fn aim_near(self, range: u16) -> Aim {
        Aim(AimSpec::RandomNear(self.named(), range))
    }
}
