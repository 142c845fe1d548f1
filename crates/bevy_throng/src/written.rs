//! Names in domains and species, which remember where they were written.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::{fmt, panic::Location};
use throng_nav::formats::FileError;

/// The name of a task, fact, action or species. Inside a task, `$x` stands for its parameter `x`.
#[derive(Clone, Debug)]
pub(crate) struct Symbol {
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
    pub(crate) fn error(&self, name: &Symbol, cause: impl fmt::Display) -> FileError {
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

impl Symbol {
    /// The name of what was given none.
    pub(crate) fn unwritten() -> Self {
        let (text, origin) = (String::new(), Origin::Address(0));
        Self { text, origin }
    }
}

impl From<&str> for Symbol {
    #[track_caller]
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            origin: Origin::Code(Location::caller()),
        }
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Serialize for Symbol {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Symbol {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match from.deserialize_str(ValueVisitor)? {
            Value::Name(name) => Ok(name),
            Value::Number(_) => Err(de::Error::custom("expected a name in quotes")),
        }
    }
}

/// A number or a name, as given to a task's parameter. Where a number is needed, the name of a
/// parameter may stand. `true` is 1 and `false` is 0.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Number(f64),
    Name(Symbol),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl de::Visitor<'_> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a name in quotes")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Number(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Number(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        let origin = Origin::Address(text.as_ptr().addr());
        let text = text.into();
        Ok(Value::Name(Symbol { text, origin }))
    }
}
