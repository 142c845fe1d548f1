//! The names of kinds of jobs, of kinds of items and of skills.

use bevy_platform::collections::HashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    sync::{LazyLock, Mutex, PoisonError},
};

/// Names are never freed, so this bounds what a file can leave behind.
const MAX_BYTES: usize = 255;

/// One word, since a colony holds millions. It is read with no lock, and equal names are at one address.
#[derive(Clone, Copy, Eq)]
struct SharedName(&'static &'static str);

impl SharedName {
    fn new(name: &str) -> Self {
        static ALL: LazyLock<Mutex<HashMap<&str, SharedName>>> = LazyLock::new(Mutex::default);
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(name).copied().unwrap_or_else(|| {
            let new = Self(Box::leak(Box::new(&*String::from(name).leak())));
            *all.entry(*new.0).or_insert(new)
        })
    }
}

impl PartialEq for SharedName {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Hash for SharedName {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

macro_rules! name_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// It is made from a `&str`, of which the first 255 bytes count. That takes a lock, so keep the result.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(SharedName);

        impl $name {
            /// Its name.
            pub fn name(self) -> &'static str {
                self.0.0
            }
        }

        impl From<&str> for $name {
            fn from(name: &str) -> Self {
                Self(SharedName::new(&name[..name.floor_char_boundary(MAX_BYTES)]))
            }
        }

        /// By name, which is the same in every run.
        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                if self == other { Ordering::Equal } else { self.name().cmp(other.name()) }
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_str(self.name())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                match String::deserialize(from)? {
                    name if name.len() > MAX_BYTES => Err(D::Error::custom("a name may be 255 bytes long")),
                    name => Ok(name.as_str().into()),
                }
            }
        }
    };
}

name_type! {
    /// What a job is, such as `chop`. Hauling is `haul`.
    JobKind
}
name_type! {
    /// What an item is, such as `log`.
    ItemKind
}
name_type! {
    /// What a job may need of its worker, such as `masonry`.
    Skill
}

impl JobKind {
    pub(super) fn haul() -> Self {
        static HAUL: LazyLock<JobKind> = LazyLock::new(|| "haul".into());
        *HAUL
    }
}

impl Skill {
    pub(super) fn tag(self) -> u64 {
        tag(self.name(), i8::MIN)
    }
}

/// One of the 64 tags of a [`Sites`](bevy_throng_core::nav::Sites). Two names may share one.
#[inline]
pub(super) fn tag(name: &str, salt: i8) -> u64 {
    let mixed = name.bytes().fold(salt as u32, |sum, byte| {
        sum.wrapping_mul(31).wrapping_add(byte.into())
    });
    1 << (mixed % 64)
}
