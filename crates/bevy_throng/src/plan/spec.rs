//! A domain as it is written, in Rust or in RON.

use crate::{
    ron_text::{first_version, read_versioned},
    written::{Argument, Name, Source},
};
use bevy_asset::Asset;
use bevy_reflect::TypePath;
use ron::value::RawValue;
use serde::{Deserialize, Serialize};
use std::path::Path;
use throng_nav::formats::FileError;

/// Facts and tasks. The first task is the one that a mind plans.
///
/// It is checked when it is added: see [`add_domain`](super::DomainAppExt::add_domain). As an asset
/// it is added when it loads, and again whenever the file changes.
#[derive(Asset, TypePath, Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Domain {
    #[serde(default = "first_version")]
    pub(super) version: u32,
    pub(super) name: Name,
    #[serde(default)]
    pub(super) facts: Vec<FactSpec>,
    pub(super) tasks: Vec<Compound>,
    #[serde(skip)]
    pub(super) source: Source,
}

impl Domain {
    /// Reads a domain from the bytes of a RON file. `path` names it in errors.
    pub fn from_ron(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, FileError> {
        let (domain, source) =
            read_versioned(path.as_ref(), bytes, |domain: &Self| domain.version)?;
        Ok(Self { source, ..domain })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Fact")]
pub(super) enum FactSpec {
    Bool(Name),
    Number(Name),
    Target(Name),
    /// With its rise per minute.
    Need(Name, f32),
    ZoneBool(Name),
    ZoneNumber(Name),
}

/// A task that is done by one of its methods.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Task", deny_unknown_fields)]
#[must_use]
pub struct Compound {
    pub(super) name: Name,
    #[serde(default)]
    pub(super) parameters: Vec<Name>,
    #[serde(default)]
    pub(super) choice: Choice,
    pub(super) methods: Vec<Method>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Choice {
    #[default]
    Ordered,
    Random,
    Utility,
}

/// One way to do a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Method {
    pub(super) name: Name,
    #[serde(default)]
    pub(super) when: Vec<Condition>,
    #[serde(default)]
    pub(super) during: Vec<Condition>,
    #[serde(default)]
    pub(super) score: Option<i32>,
    #[serde(default)]
    pub(super) score_per: Vec<(Name, i32)>,
    #[serde(default)]
    pub(super) priority: Option<i8>,
    #[serde(default)]
    pub(super) steps: Vec<Step>,
}

/// A test of facts. [`Fact`](super::Fact) makes them with types checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Condition {
    /// The fact is true, or the target is set.
    Is(Name),
    /// The fact is false, or the target is not set.
    Not(Name),
    /// The number or need is this or more.
    AtLeast(Name, Argument),
    /// The number or need is less than this.
    Below(Name, Argument),
    /// The number or need is exactly this.
    Equals(Name, Argument),
    /// One of these holds.
    Any(Vec<Condition>),
}

/// How a step finds its target, at the moment when it starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Aim {
    /// A uniformly random other cell within this range that the agent can reach.
    Random(u16),
    /// The same, around the cell in a target fact.
    RandomNear(Name, u16),
    /// What a target fact holds.
    Fact(Name),
    /// What the innermost held action has found, such as a reserved place.
    Held,
    /// This column, row and level.
    Cell(u16, u16, u16),
}

/// One step of a method.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
#[must_use]
pub struct Step(pub(super) StepSpec);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Step", deny_unknown_fields)]
pub(super) enum StepSpec {
    Do(Name),
    Call(Name, Vec<Argument>),
    GoTo {
        to: Aim,
        #[serde(default)]
        within: u16,
        #[serde(default)]
        run: bool,
        #[serde(default)]
        timeout: Option<Argument>,
    },
    Wait(Argument, Argument),
    Act {
        action: Name,
        #[serde(default)]
        with: Option<Box<RawValue>>,
        #[serde(default)]
        at: Option<Aim>,
        #[serde(default)]
        timeout: Option<Argument>,
        #[serde(default)]
        hold: bool,
    },
    Together(Vec<Step>),
    Set(Name, Argument),
    Add(Name, Argument),
}
