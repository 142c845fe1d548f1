//! Names that are stored as small numbers.

use crate::tick::parallel::lock;
use std::{collections::BTreeMap, sync::Mutex};
use throng_text::start_of;

/// Names are never freed, so this bounds what files can leave behind.
const MAX_NAME_BYTES: usize = 255;

/// Numbers names in the order of first use. The numbers differ between runs, so only the names
/// are ever hashed.
pub struct NameTable {
    built_in: &'static [&'static str],
    added: Mutex<(Vec<&'static str>, BTreeMap<&'static str, u16>)>,
}

impl NameTable {
    /// One whose first names are these. It must have one at least.
    pub const fn new(built_in: &'static [&'static str]) -> Self {
        let added = Mutex::new((Vec::new(), BTreeMap::new()));
        Self { built_in, added }
    }

    /// For callers that cannot fail: a name that is refused is logged, and becomes the first.
    pub fn number(&self, name: &str) -> u16 {
        let logged = |cause: &String| tracing::error!("{cause}");
        self.try_number(name).inspect_err(logged).unwrap_or(0)
    }

    /// The number of a name, unless that is too long or one too many.
    pub fn try_number(&self, name: &str) -> Result<u16, String> {
        if let Some(number) = self.built_in.iter().position(|&known| known == name) {
            return Ok(number as u16);
        } else if name.len() > MAX_NAME_BYTES {
            let start = start_of(name);
            return Err(format!(
                "the name `{start}…` is over {MAX_NAME_BYTES} bytes long"
            ));
        }
        let (names, numbers) = &mut *lock(&self.added);
        if let Some(&number) = numbers.get(name) {
            return Ok(number);
        }
        let number = u16::try_from(self.built_in.len() + names.len())
            .map_err(|_| format!("`{name}` is one name too many: 65,536 of its kind are in use"))?;
        let name: &str = String::leak(name.into());
        names.push(name);
        numbers.insert(name, number);
        Ok(number)
    }

    /// The name of a number that it has given; otherwise none.
    pub fn name(&self, number: u16) -> &'static str {
        match usize::from(number).checked_sub(self.built_in.len()) {
            None => self.built_in[usize::from(number)],
            Some(index) => lock(&self.added).0.get(index).unwrap_or(&""),
        }
    }
}

/// A name from any [`NameTable`].
pub trait InternedName: Copy {
    /// Tells it from every other interned name, without taking a lock.
    fn key(self) -> (usize, usize);
    /// The name.
    fn text(self) -> &'static str;
}

/// Defines a public name type of two bytes, with a [`NameTable`] of its own that begins with a list of names.
#[macro_export]
macro_rules! interned_name {
    ($(#[$doc:meta])* $name:ident, $built_in:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u16);

        const _: () = {
            static NAMES: $crate::NameTable = $crate::NameTable::new($built_in);

            impl $name {
                /// The one of this name. The lookup takes a lock, so keep the result.
                pub fn new(name: &str) -> Self {
                    Self(NAMES.number(name))
                }

                /// For names from files, which may be too long or too many.
                pub fn try_new(name: &str) -> Result<Self, String> {
                    NAMES.try_number(name).map(Self)
                }

                /// Its name.
                pub fn name(self) -> &'static str {
                    NAMES.name(self.0)
                }

                /// A small number for tables. It may differ in the next run of the program.
                #[inline]
                pub fn index(self) -> usize {
                    self.0.into()
                }
            }

impl $crate::InternedName for $name {
                fn key(self) -> (usize, usize) {
                    (std::ptr::from_ref(&NAMES).addr(), self.index())
                }

                fn text(self) -> &'static str {
                    self.name()
                }
            }

            impl std::fmt::Debug for $name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.write_str(self.name())
                }
            }

            impl std::fmt::Display for $name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.write_str(self.name())
                }
            }

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    to.serialize_str(self.name())
                }
            }

            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    let name = <String as serde::Deserialize>::deserialize(from)?;
                    Self::try_new(&name).map_err(serde::de::Error::custom)
                }
            }
        };
    };
}
pub(crate) use interned_name;
