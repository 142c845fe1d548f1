//! A game's values as bytes, with the names of their fields and variants kept beside them.
//!
//! The bytes are postcard's, which goes by position. A [`Shape`] is learned from the values as they
//! are written. It gives each position its name, and says which numbers are references.

mod learner;
mod mismatch;
mod parts;
mod read;
mod write;

pub(crate) use learner::Learner;
pub(crate) use mismatch::Mismatch;
pub(crate) use read::{read, read_older};

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// How deep values can lie in one another. It keeps reading within any thread's stack.
const MAX_DEPTH: u16 = 256;

type Name = Cow<'static, str>;

/// A position in [`Shape::nodes`].
type NodeId = u32;

/// Gives what is written in place of a reference, or the reason why it cannot be saved.
pub(crate) type Translate<'a> = &'a mut dyn FnMut(Reference, u64) -> Result<u64, String>;

/// What the saved values of one type consist of. Saves hold it, so it and its parts never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// The type's name in saves.
    pub(crate) name: Name,
    /// The whole value first. A type that contains itself points back.
    nodes: Vec<ShapeNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ShapeNode {
    form: Form,
    /// That of a struct or an enum. It serves messages, since a game may rename its types.
    name: Name,
    /// Only those that some value has.
    parts: Vec<Part>,
}

/// A field, a variant, or the content of a list, a map or an option.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Part {
    position: u32,
    name: Name,
    node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Form {
    Unseen,
    Unit,
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
    Char,
    Text,
    Bytes,
    Option,
    List,
    Map,
    Newtype,
    /// With its number of fields.
    Tuple(u32),
    Struct(u32),
    Enum,
    Reference(Reference),
}

/// What a number names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Reference {
    Entity,
    Agent,
    Model,
    Intent,
    Route,
    Map,
}

impl Reference {
    /// The types that wrap one. An `Entity` is written bare.
    const WRAPPERS: [&str; 5] = ["AgentId", "ModelId", "IntentHandle", "RouteTicket", "MapId"];
}

impl ShapeNode {
    #[inline]
    fn part(&self, position: u32) -> Option<&Part> {
        let is_it = |part: &&Part| part.position == position;
        let in_place = self.parts.get(position as usize).filter(is_it);
        in_place.or_else(|| self.parts.iter().find(is_it))
    }
}
