//! Marking the numbers that name something, so that a save finds them however deep they lie.

use serde::{Serialize, Serializer};
use std::marker::PhantomData;

/// The number inside an id or a handle. It is written as a plain `u64`, and known by its type.
pub(crate) struct Marked<Kind>(pub(crate) u64, pub(crate) PhantomData<Kind>);

pub(crate) enum OfAgent {}
pub(crate) enum OfModel {}
pub(crate) enum OfIntent {}
pub(crate) enum OfRoute {}

impl<Kind> Serialize for Marked<Kind> {
    #[inline]
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(self.0)
    }
}

/// Writes a newtype of `u64` as `derive(Serialize)` would, with its number [`Marked`].
macro_rules! serialize_marked {
    ($type:ident, $kind:ident) => {
        impl serde::Serialize for $type {
            #[inline]
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                use $crate::agent::reference::{Marked, $kind};
                let number = Marked::<$kind>(self.0, std::marker::PhantomData);
                to.serialize_newtype_struct(stringify!($type), &number)
            }
        }
    };
}
pub(crate) use serialize_marked;
