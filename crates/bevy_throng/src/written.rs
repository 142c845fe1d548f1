//! Names in domains and species, which remember where they were written.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::{fmt, panic::Location};
use throng_nav::formats::FileError;

/// The name of a task, fact, action or species. Inside a task, `$x` stands for its parameter `x`.
#[derive(Clone, Debug)]
pub struct Name {
    pub(crate) text: String,
    origin: Origin,
}

#[derive(Clone, Copy, Debug)]
enum Origin {
    Code(&'static Location<'static>),
    /// Where the text lay in memory while it was parsed. See [`Source`].
    Address(usize),
}

/// Turns the addresses of parsed names into lines.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    pub(crate) path: Option<std::path::PathBuf>,
    /// The address of the start of each line, and of the end of the text.
    lines: Vec<usize>,
}

impl Source {
    pub(crate) fn new(text: &str) -> Self {
        let starts = text.split_inclusive('\n').map(|line| line.as_ptr().addr());
        let lines = starts.chain([text.as_ptr().addr() + text.len()]).collect();
        Self { path: None, lines }
    }

    /// An error at the place where the name was written.
    pub(crate) fn error(&self, name: &Name, cause: impl fmt::Display) -> FileError {
        let mut error = FileError::new(cause);
        match name.origin {
            Origin::Code(place) => {
                return error.in_file(place.file()).at_line(place.line() as usize);
            }
            Origin::Address(address) => {
                let line = self.lines.partition_point(|&start| start <= address);
                error.line = (1..self.lines.len()).contains(&line).then_some(line);
            }
        }
        error.path.clone_from(&self.path);
        error
    }
}

impl Name {
    /// The name of what was given none.
    pub(crate) fn unwritten() -> Self {
        let (text, origin) = (String::new(), Origin::Address(0));
        Self { text, origin }
    }
}

impl From<&str> for Name {
    #[track_caller]
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            origin: Origin::Code(Location::caller()),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match from.deserialize_str(ArgumentVisitor)? {
            Argument::Name(name) => Ok(name),
            Argument::Number(_) => Err(de::Error::custom("expected a name in quotes")),
        }
    }
}

/// A number or a name, as given to a task's parameter. Where a number is needed, the name of a
/// parameter may stand. `true` is 1 and `false` is 0.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Argument {
    /// A number.
    Number(f64),
    /// A name.
    Name(Name),
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

impl From<i32> for Argument {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<f64> for Argument {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Argument {
    #[track_caller]
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl<'de> Deserialize<'de> for Argument {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(ArgumentVisitor)
    }
}

struct ArgumentVisitor;

impl de::Visitor<'_> for ArgumentVisitor {
    type Value = Argument;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a name in quotes")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Argument, E> {
        Ok(i32::from(value).into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Argument, E> {
        Ok(Argument::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Argument, E> {
        Ok(Argument::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Argument, E> {
        Ok(Argument::Number(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<Argument, E> {
        let origin = Origin::Address(text.as_ptr().addr());
        let text = text.into();
        Ok(Argument::Name(Name { text, origin }))
    }
}
