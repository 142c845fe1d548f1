//! Values as bytes.

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::Xxh3;

/// So many bytes are hashed at a time.
const HASHED_AT_ONCE: usize = 1 << 14;

/// Empty if the value's `Serialize` fails, which that of the plugin's own records cannot.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::serialize_with_flavor(value, Bytes(Vec::new(), None)).unwrap_or_default()
}

/// The hash of what [`encode`] gives, without holding all of that.
pub(super) fn hash(value: &impl Serialize) -> u64 {
    let mut hasher = Xxh3::new();
    match postcard::serialize_with_flavor(value, Bytes(Vec::new(), Some(&mut hasher))) {
        Ok(rest) => hasher.update(&rest),
        Err(_) => hasher.reset(),
    }
    hasher.digest()
}

/// Most of what is written is a byte or two long, for which postcard's own `Vec` calls `memcpy`.
struct Bytes<'a>(Vec<u8>, Option<&'a mut Xxh3>);

impl Bytes<'_> {
    #[cold]
    fn push_when_full(&mut self, byte: u8) {
        if let Some(hasher) = self.1.as_mut().filter(|_| self.0.len() >= HASHED_AT_ONCE) {
            hasher.update(&self.0);
            self.0.clear();
        }
        self.0.push(byte);
    }
}

impl postcard::ser_flavors::Flavor for Bytes<'_> {
    type Output = Vec<u8>;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        match self.0.len() == self.0.capacity() {
            true => self.push_when_full(byte),
            false => self.0.push(byte),
        }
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
