//! Names in domains and species, which remember where they were written.

use crate::{
    FileError,
    ron_text::{options, parse_ron},
};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned},
};
use std::{
    cell::Cell,
    fmt,
    panic::Location,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The name of a task, fact, action or species. Inside a task, `$x` stands for its parameter `x`.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// The name.
    pub text: String,
    origin: Origin,
}

#[derive(Clone, Copy, Debug)]
enum Origin {
    Code(&'static Location<'static>),
    /// Which of its file's names it is, from 0.
    File(usize),
    Unwritten,
}

thread_local! {
    /// How many names have been read of the present file. Serde passes no state of ours along.
    static NAMES_READ: Cell<usize> = const { Cell::new(0) };
    /// The name at which reading is to fail.
    static SOUGHT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The file that names were read from. `ron` tells a line only with an error, so the line of a name
/// is found by reading the text again, and failing at that name.
#[derive(Clone, Debug, Default)]
pub struct SourceFile(Option<Arc<Reread>>);

struct Reread {
    path: PathBuf,
    text: String,
    line_of_error: fn(&str) -> Option<usize>,
}

impl fmt::Debug for Reread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

impl SourceFile {
    pub(super) fn parse<T: DeserializeOwned>(
        path: &Path,
        text: &str,
    ) -> Result<(T, Self), FileError> {
        NAMES_READ.set(0);
        let value = parse_ron(text)?;
        let reread = Reread {
            path: path.into(),
            text: text.into(),
            line_of_error: |text| Some(options().from_str::<T>(text).err()?.span.end.line),
        };
        Ok((value, Self(Some(Arc::new(reread)))))
    }

    /// The name of the file and its text.
    pub fn content(&self) -> Option<(&Path, &str)> {
        self.0.as_ref().map(|file| (&*file.path, &*file.text))
    }

    /// An error at the place where the name was written.
    pub fn error(&self, name: &Symbol, cause: impl fmt::Display) -> FileError {
        let mut error = FileError::new(cause);
        match (name.origin, &self.0) {
            (Origin::Code(place), _) => error.in_file(place.file()).at_line(place.line() as usize),
            (Origin::File(number), Some(file)) => {
                NAMES_READ.set(0);
                SOUGHT.set(Some(number));
                error.line = (file.line_of_error)(&file.text);
                SOUGHT.set(None);
                error.in_file(&file.path)
            }
            (Origin::Unwritten, Some(file)) => error.in_file(&file.path),
            (_, None) => error,
        }
    }
}

impl Default for Symbol {
    /// The name of what was given none.
    fn default() -> Self {
        let (text, origin) = (String::new(), Origin::Unwritten);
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
pub enum Value {
    /// A number or a truth.
    Number(f64),
    /// A name.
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

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        let number = NAMES_READ.replace(NAMES_READ.get().wrapping_add(1));
        if SOUGHT.get() == Some(number) {
            return Err(E::custom("this is the name that is sought"));
        }
        let (text, origin) = (text.into(), Origin::File(number));
        Ok(Value::Name(Symbol { text, origin }))
    }
}
