//! Names that are stored as small numbers, and help for misspelt ones.

use crate::tick::parallel::lock;
use std::sync::Mutex;

/// Numbers names in the order of first use. The numbers differ between runs, so only the names
/// are ever hashed.
pub(crate) struct Interner {
    built_in: &'static [&'static str],
    added: Mutex<Vec<&'static str>>,
}

impl Interner {
    pub(crate) const fn new(built_in: &'static [&'static str]) -> Self {
        let added = Mutex::new(Vec::new());
        Self { built_in, added }
    }

    /// Past 65,535 names, every new one is the first.
    pub(crate) fn number(&self, name: &str) -> u16 {
        let mut added = lock(&self.added);
        let count = self.built_in.len() + added.len();
        let known = self
            .built_in
            .iter()
            .chain(&*added)
            .position(|&known| known == name);
        let Ok(number) = u16::try_from(known.unwrap_or(count)) else {
            return 0;
        };
        if known.is_none() {
            added.push(String::leak(name.into()));
        }
        number
    }

    pub(crate) fn name(&self, number: u16) -> &'static str {
        match usize::from(number).checked_sub(self.built_in.len()) {
            None => self.built_in[usize::from(number)],
            Some(index) => lock(&self.added)[index],
        }
    }
}

/// A name from any [`Interner`].
pub(crate) trait Interned: Copy {
    /// Tells it from every other interned name, without taking a lock.
    fn key(self) -> (usize, usize);
    fn text(self) -> &'static str;
}

/// Defines a public name type over its own [`Interner`].
macro_rules! interned_name {
    ($(#[$doc:meta])* $name:ident, $built_in:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u16);

        const _: () = {
            static NAMES: $crate::names::Interner = $crate::names::Interner::new($built_in);

            impl $name {
                /// The one of this name. The lookup takes a lock, so keep the result.
                pub fn new(name: &str) -> Self {
                    Self(NAMES.number(name))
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

            impl $crate::names::Interned for $name {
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
                    Ok(Self::new(&<String as serde::Deserialize>::deserialize(from)?))
                }
            }
        };
    };
}
pub(crate) use interned_name;

/// "unknown task `x`", with the nearest known name.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let nearest = known.min_by_key(|known| (strsim::damerau_levenshtein(name, known), *known));
    match nearest {
        Some(nearest) => format!("unknown {what} `{name}`; the nearest known is `{nearest}`"),
        None => format!("unknown {what} `{name}`; none is known"),
    }
}
