//! A domain as it is written, in Rust or in RON.

use bevy_reflect::TypePath;
use bevy_throng_core::nav::formats::FileError;
use ron::value::RawValue;
use serde::{Deserialize, Serialize};
use std::path::Path;
use throng_text::{
    ron_text::{first_version, options, read_versioned},
    symbol::{SourceFile, Symbol, Value},
};

/// Facts and tasks. The first task is the one that a mind plans.
///
/// It is checked when it is added: see [`add_domain`](super::DomainAppExt::add_domain). As an asset
/// it is added when it loads, and again whenever the file changes.
#[cfg_attr(feature = "asset", derive(bevy_asset::Asset))]
#[derive(TypePath, Clone, Debug, Serialize, Deserialize)]
#[type_path = "bevy_throng::plan::spec"]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Domain {
    #[serde(default = "first_version")]
    pub(super) version: u32,
    pub(super) name: Symbol,
    #[serde(default)]
    pub(super) facts: Vec<FactSpec>,
    pub(super) tasks: Vec<Compound>,
    #[serde(skip)]
    pub(super) source: SourceFile,
}

impl Domain {
    /// Reads a domain from the bytes of a RON file. `path` names it in errors.
    pub fn from_ron(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, FileError> {
        let (domain, source) =
            read_versioned(path.as_ref(), bytes, 2, |domain: &Self| domain.version)?;
        Ok(Self { source, ..domain })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name.text
    }

    /// The name of the file that it was read from.
    pub fn path(&self) -> Option<&Path> {
        Some(self.source.content()?.0)
    }

    /// It as the text of a file. One that was read from a file, and not added to since, keeps its comments.
    pub fn to_ron(&self) -> Result<String, FileError> {
        let style = ron::ser::PrettyConfig::new()
            .struct_names(true)
            .depth_limit(5);
        let write = |domain: &Self| {
            options()
                .to_string_pretty(domain, style.clone())
                .map_err(FileError::new)
        };
        let written = write(self)?;
        let is_same = |&(path, text): &(&Path, &str)| {
            Self::from_ron(path, text.as_bytes())
                .is_ok_and(|read| write(&read).as_ref() == Ok(&written))
        };
        Ok(self
            .source
            .content()
            .filter(is_same)
            .map_or(written.clone(), |(_, text)| text.into()))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Fact")]
pub(super) enum FactSpec {
    Bool(Symbol),
    Number(Symbol),
    Target(Symbol),
    /// With its rise per minute.
    Need(Symbol, f32),
    ZoneBool(Symbol),
    ZoneNumber(Symbol),
}

/// A task that is done by one of its methods.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Task", deny_unknown_fields)]
#[must_use]
pub struct Compound {
    pub(super) name: Symbol,
    #[serde(default)]
    pub(super) parameters: Vec<Symbol>,
    #[serde(default)]
    pub(super) choice: Choice,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) inertia: Option<u32>,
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
    pub(super) name: Symbol,
    #[serde(default)]
    pub(super) when: Vec<ConditionSpec>,
    #[serde(default)]
    pub(super) during: Vec<ConditionSpec>,
    #[serde(default)]
    pub(super) score: Option<i32>,
    #[serde(default)]
    pub(super) score_per: Vec<(Symbol, i32)>,
    #[serde(default)]
    pub(super) priority: Option<i8>,
    #[serde(default)]
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Condition")]
pub(super) enum ConditionSpec {
    Is(Symbol),
    Not(Symbol),
    AtLeast(Symbol, Value),
    Below(Symbol, Value),
    Equals(Symbol, Value),
    Any(Vec<ConditionSpec>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Aim")]
pub(super) enum AimSpec {
    Random(u16),
    RandomNear(Symbol, u16),
    Fact(Symbol),
    Held,
    Cell(u16, u16, u16),
    Named(Symbol),
}

/// One step of a method.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
#[must_use]
pub struct Step(pub(super) StepSpec);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Step", deny_unknown_fields)]
pub(super) enum StepSpec {
    Do(Symbol),
    Call(Symbol, Vec<Value>),
    GoTo {
        to: AimSpec,
        #[serde(default)]
        within: u16,
        #[serde(default)]
        run: bool,
        // Left out when false, so that a domain of version 1 keeps the fingerprint that saves hold.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        in_sight: bool,
        #[serde(default)]
        timeout: Option<Value>,
    },
    Wait(Value, Value),
    Act {
        action: Symbol,
        #[serde(default)]
        with: Option<Box<RawValue>>,
        #[serde(default)]
        at: Option<AimSpec>,
        #[serde(default)]
        timeout: Option<Value>,
        #[serde(default)]
        hold: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<Symbol>,
    },
    Together(Vec<Step>),
    Set(Symbol, Value),
    Add(Symbol, Value),
    Clear(Symbol),
    Ask {
        action: Symbol,
        #[serde(default)]
        with: Option<Box<RawValue>>,
        #[serde(default)]
        at: Option<AimSpec>,
    },
    WhileHeld(Vec<Step>),
}
