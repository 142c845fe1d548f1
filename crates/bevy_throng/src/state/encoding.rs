//! Values as bytes.

use serde::{Serialize, de::DeserializeOwned};

/// For the plugin's own records, whose `Serialize` cannot fail.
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
