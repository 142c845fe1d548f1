//! Values as bytes.

use serde::{Serialize, de::DeserializeOwned};

/// Empty if the value's `Serialize` fails, which that of the plugin's own records cannot.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::serialize_with_flavor(value, Bytes(Vec::new())).unwrap_or_default()
}

/// Most of what is written is a byte or two long, for which postcard's own `Vec` calls `memcpy`.
struct Bytes(Vec<u8>);

impl postcard::ser_flavors::Flavor for Bytes {
    type Output = Vec<u8>;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        bytes.iter().try_for_each(|&byte| self.try_push(byte))
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

/// Reads a value that fills the bytes exactly.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        Ok(_) => Err("there is more data than the type has".into()),
        Err(postcard::Error::DeserializeUnexpectedEnd) => {
            Err("there is less data than the type has".into())
        }
        Err(postcard::Error::WontImplement) => {
            Err("the type needs a format that names its fields, as `untagged` does".into())
        }
        Err(error) => Err(format!("the data does not fit the type ({error})")),
    }
}

/// Converts both ways between a live struct and a record's. A change to the live one then fails to
/// compile, and cannot change the format by accident.
#[macro_export]
macro_rules! same_fields {
    ($live:ident, $stored:ident { $($field:ident),* }) => {
        impl From<$live> for $stored {
            fn from($live { $($field),* }: $live) -> Self {
                Self { $($field: $field.into()),* }
            }
        }

        impl From<$stored> for $live {
            fn from($stored { $($field),* }: $stored) -> Self {
                Self { $($field: $field.into()),* }
            }
        }
    };
}
pub(crate) use same_fields;

/// As [`same_fields`](crate::same_fields), for enums.
#[macro_export]
macro_rules! same_variants {
    ($live:ident, $stored:ident { $($variant:ident $(($value:ident))?),* }) => {
        impl From<$live> for $stored {
            fn from(live: $live) -> Self {
                match live {
                    $($live::$variant $(($value))? => Self::$variant $(($value))?),*
                }
            }
        }

        impl From<$stored> for $live {
            fn from(stored: $stored) -> Self {
                match stored {
                    $($stored::$variant $(($value))? => Self::$variant $(($value))?),*
                }
            }
        }
    };
}
pub(crate) use same_variants;
