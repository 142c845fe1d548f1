//! Why a value cannot be written or read, and where in it.

use super::MAX_DEPTH;
use serde::{de, ser};
use std::fmt;

#[derive(Debug)]
pub(crate) struct Mismatch(Box<Finding>);

#[derive(Debug)]
struct Finding {
    cause: String,
    /// The innermost type and field that have names.
    place: Option<String>,
}

impl Mismatch {
    #[cold]
    pub(super) fn new(cause: impl fmt::Display) -> Self {
        Self(Box::new(Finding {
            cause: cause.to_string(),
            place: None,
        }))
    }

    pub(super) fn too_deep() -> Self {
        Self::new(format_args!("values lie more than {MAX_DEPTH} deep"))
    }

    /// Either name can be empty.
    #[cold]
    pub(super) fn within(mut self, type_name: &str, field: &str) -> Self {
        if self.0.place.is_none() && !type_name.is_empty() {
            let dot = if field.is_empty() { "" } else { "." };
            self.0.place = Some(format!("{type_name}{dot}{field}"));
        }
        self
    }

    pub(super) fn cause(&self) -> &str {
        &self.0.cause
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.place {
            Some(place) => write!(f, "in `{place}`, {}", self.0.cause),
            None => f.write_str(&self.0.cause),
        }
    }
}

impl std::error::Error for Mismatch {}

impl ser::Error for Mismatch {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }

    fn invalid_type(saved: de::Unexpected, wanted: &dyn de::Expected) -> Self {
        Self::new(format_args!(
            "the save has {saved}, and the type takes {wanted}"
        ))
    }

    fn invalid_value(saved: de::Unexpected, wanted: &dyn de::Expected) -> Self {
        Self::invalid_type(saved, wanted)
    }

    fn unknown_variant(variant: &str, _: &'static [&'static str]) -> Self {
        Self::new(format_args!(
            "the type lacks the saved variant `{variant}` (a renamed one needs `#[serde(alias)]`)"
        ))
    }

    fn unknown_field(field: &str, _: &'static [&'static str]) -> Self {
        Self::new(format_args!(
            "the type lacks the saved field `{field}` (a renamed one needs `#[serde(alias)]`)"
        ))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format_args!(
            "the save lacks the field `{field}` (a new one needs `#[serde(default)]`)"
        ))
    }
}
