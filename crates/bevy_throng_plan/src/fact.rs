//! Facts: what a mind knows.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_throng_core::{action::Target, interned_name};
use std::{fmt, marker::PhantomData};
use throng_text::symbol::Symbol;

/// The typed name of a fact: `Fact<bool>`, `Fact<i32>` for numbers and needs, or
/// `Fact<Option<Target>>`. A [`Domain`](super::Domain) declares it.
#[derive(Clone, Copy, Debug)]
pub struct Fact<T> {
    pub(super) name: &'static str,
    value: PhantomData<T>,
}

impl<T> Fact<T> {
    /// The fact of this name.
    pub const fn new(name: &'static str) -> Self {
        let value = PhantomData;
        Self { name, value }
    }

    #[track_caller]
    pub(super) fn named(self) -> Symbol {
        self.name.into()
    }
}

/// The value of any fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FactValue {
    /// A truth.
    Bool(bool),
    /// A number, or a need from 0 to 100.
    Number(i32),
    /// A cell or an agent.
    Target(Option<Target>),
}

impl fmt::Display for FactValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Target(Some(target)) => target.fmt(f),
            Self::Target(None) => f.write_str("not set"),
        }
    }
}

impl FactValue {
    pub(super) fn kind(self) -> FactType {
        match self {
            Self::Bool(_) => FactType::Bool,
            Self::Number(_) => FactType::Number,
            Self::Target(_) => FactType::Target,
        }
    }

    /// As the planner sees it.
    #[inline]
    pub(super) fn number(self) -> i32 {
        match self {
            Self::Bool(value) => value.into(),
            Self::Number(value) => value,
            Self::Target(target) => target.is_some().into(),
        }
    }
}

/// The three types that a fact can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FactType {
    Bool,
    Number,
    Target,
}

impl FactType {
    pub(super) fn of_number(self, number: i32) -> FactValue {
        match self {
            Self::Bool => FactValue::Bool(number != 0),
            Self::Number => FactValue::Number(number),
            Self::Target => FactValue::Target(None),
        }
    }
}

/// `bool`, `i32` or `Option<Target>`. No other type can implement it.
pub trait FactValueType: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const TYPE: FactType;
    #[doc(hidden)]
    fn wrap(self) -> FactValue;
    #[doc(hidden)]
    fn unwrap(value: FactValue) -> Option<Self>;
}

macro_rules! fact_value_type {
    ($type:ty, $variant:ident) => {
        impl FactValueType for $type {
            const TYPE: FactType = FactType::$variant;

            fn wrap(self) -> FactValue {
                FactValue::$variant(self)
            }

            fn unwrap(value: FactValue) -> Option<Self> {
                match value {
                    FactValue::$variant(value) => Some(value),
                    _ => None,
                }
            }
        }
    };
}
fact_value_type!(bool, Bool);
fact_value_type!(i32, Number);
fact_value_type!(Option<Target>, Target);

interned_name! {
    /// A fact's name as a number.
    FactName, &[""]
}

/// The facts that the game has set on each zone.
#[derive(Resource, Default)]
pub(super) struct ZoneFacts(pub(super) EntityHashMap<Vec<(FactName, i32)>>);

impl ZoneFacts {
    pub(super) fn get(&self, zone: Entity, name: FactName) -> i32 {
        let mut facts = self.0.get(&zone).into_iter().flatten();
        facts.find(|fact| fact.0 == name).map_or(0, |fact| fact.1)
    }
}
