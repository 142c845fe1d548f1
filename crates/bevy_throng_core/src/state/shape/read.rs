//! Reading a value by the names in its saved shape.

use super::{
    Form, MAX_DEPTH, Mismatch, NodeId, Reference, Shape, ShapeNode,
    parts::{SavedParts, Variant},
};
use crate::state::decode;
use bevy_ecs::entity::Entity;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error, Unexpected, Visitor},
};
use std::any::TypeId;

pub(crate) fn read<T: DeserializeOwned>(shape: &Shape, bytes: &[u8]) -> Result<T, Mismatch> {
    Reader::new(shape, bytes).whole()
}

/// Reads for a migration, whose type may be a bare number or a tuple where the save has a struct.
/// One that fails before it has met a saved name goes by position.
pub(crate) fn read_older<T: DeserializeOwned>(shape: &Shape, bytes: &[u8]) -> Result<T, String> {
    let mut reader = Reader::new(shape, bytes);
    reader.whole().or_else(|error| {
        let by_position = decode(bytes).ok().filter(|_| !reader.has_met_a_name);
        by_position.ok_or_else(|| error.to_string())
    })
}

/// Reads as if every number of one node were 0.
pub(super) fn read_with_zero<T: DeserializeOwned>(
    shape: &Shape,
    bytes: &[u8],
    node: NodeId,
) -> Result<T, Mismatch> {
    let mut reader = Reader::new(shape, bytes);
    reader.zeroed = Some(node);
    reader.whole()
}

pub(super) struct Reader<'de> {
    shape: &'de Shape,
    bytes: &'de [u8],
    /// That of the value which is being read.
    node: NodeId,
    depth: u16,
    has_met_a_name: bool,
    zeroed: Option<NodeId>,
}

impl<'de> Reader<'de> {
    fn new(shape: &'de Shape, bytes: &'de [u8]) -> Self {
        Self {
            shape,
            bytes,
            node: 0,
            depth: 0,
            has_met_a_name: false,
            zeroed: None,
        }
    }

    fn whole<T: Deserialize<'de>>(&mut self) -> Result<T, Mismatch> {
        let value = T::deserialize(&mut *self)?;
        self.bytes.is_empty().then_some(value).ok_or_else(malformed)
    }

    #[inline]
    fn saved(&self) -> Result<&'de ShapeNode, Mismatch> {
        let node = self.shape.nodes.get(self.node as usize);
        node.ok_or_else(malformed)
    }

    #[inline]
    fn take<T: Deserialize<'de>>(&mut self) -> Result<T, Mismatch> {
        let value;
        (value, self.bytes) = postcard::take_from_bytes(self.bytes).map_err(|_| malformed())?;
        Ok(value)
    }

    /// Reads a part of the node `parent`.
    #[inline]
    pub(super) fn part<T>(
        &mut self,
        parent: &ShapeNode,
        position: u32,
        read: impl FnOnce(&mut Self) -> Result<T, Mismatch>,
    ) -> Result<T, Mismatch> {
        let part = parent.part(position).ok_or_else(malformed)?;
        if self.depth == MAX_DEPTH {
            return Err(Mismatch::too_deep());
        }
        (self.node, self.depth) = (part.node, self.depth + 1);
        let value = self
            .check_entity(typeid::of::<T>())
            .and_then(|()| read(self));
        self.depth -= 1;
        value.map_err(|error| error.within(&parent.name, &part.name))
    }

    /// Both are a `u64` to serde.
    #[inline]
    fn check_entity(&self, wanted: TypeId) -> Result<(), Mismatch> {
        let is_entity = wanted == TypeId::of::<Entity>();
        if !is_entity && wanted != TypeId::of::<u64>() {
            return Ok(());
        }
        match self.saved()?.form {
            Form::Newtype => Ok(()),
            form if is_entity == (form == Form::Reference(Reference::Entity)) => Ok(()),
            _ => Err(changed_reference()),
        }
    }

    /// The saved node inside any newtypes, which a game may drop.
    #[inline]
    fn unwrapped(&mut self) -> Result<&'de ShapeNode, Mismatch> {
        for _ in 0..MAX_DEPTH {
            let saved = self.saved()?;
            if saved.form != Form::Newtype {
                return Ok(saved);
            }
            if self.wraps_reference(saved) {
                return Err(changed_reference());
            }
            self.node = saved.part(0).ok_or_else(malformed)?.node;
        }
        Err(malformed())
    }

    fn wraps_reference(&self, saved: &ShapeNode) -> bool {
        let inner = saved.part(0).filter(|_| saved.form == Form::Newtype);
        let inner = inner.and_then(|part| self.shape.nodes.get(part.node as usize));
        inner.is_some_and(
            |inner| matches!(inner.form, Form::Reference(to) if to != Reference::Entity),
        )
    }

    /// Shows the visitor what was saved. It takes that, converts it, or refuses.
    fn show<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Mismatch> {
        let saved = self.unwrapped()?;
        match saved.form {
            Form::Unseen | Form::Newtype => Err(malformed()),
            Form::Unit => visitor.visit_unit(),
            Form::Bool => visitor.visit_bool(self.take()?),
            Form::I8 => visitor.visit_i8(self.take()?),
            Form::I16 => visitor.visit_i16(self.take()?),
            Form::I32 => visitor.visit_i32(self.take()?),
            Form::I64 => visitor.visit_i64(self.take()?),
            Form::I128 => visitor.visit_i128(self.take()?),
            Form::U8 => visitor.visit_u8(self.take()?),
            Form::U16 => visitor.visit_u16(self.take()?),
            Form::U32 => visitor.visit_u32(self.take()?),
            Form::U64 | Form::Reference(_) => {
                let number: u64 = self.take()?;
                visitor.visit_u64(number * u64::from(self.zeroed != Some(self.node)))
            }
            Form::U128 => visitor.visit_u128(self.take()?),
            Form::F32 => visitor.visit_f32(self.take()?),
            Form::F64 => visitor.visit_f64(self.take()?),
            Form::Char => visitor.visit_char(self.take()?),
            Form::Text => visitor.visit_borrowed_str(self.take()?),
            Form::Bytes => visitor.visit_borrowed_bytes(self.take()?),
            _ => Err(Mismatch::invalid_type(describe(saved), &visitor)),
        }
    }

    /// serde would round any whole number, and make a large `f64` an infinite `f32`.
    fn float<V: Visitor<'de>>(
        &mut self,
        largest: f64,
        largest_whole: u64,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let (form, before) = (self.unwrapped()?.form, self.bytes);
        let fits = match form {
            Form::F64 => {
                let number: f64 = self.take()?;
                !number.is_finite() || number.abs() <= largest
            }
            Form::U32 | Form::U64 => self.take::<u64>()? <= largest_whole,
            Form::I32 | Form::I64 => self.take::<i64>()?.unsigned_abs() <= largest_whole,
            _ => true,
        };
        self.bytes = before;
        match fits {
            true => self.show(visitor),
            false => Err(Mismatch::invalid_type(
                Unexpected::Other("too large a number"),
                &visitor,
            )),
        }
    }

    /// A list, an array and a tuple can stand for one another.
    fn sequence<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Mismatch> {
        let saved = self.unwrapped()?;
        let count = match saved.form {
            Form::List => self.take()?,
            Form::Tuple(count) => count,
            _ => return Err(Mismatch::invalid_type(describe(saved), &visitor)),
        };
        SavedParts::new(self, saved, count).show_in_order(visitor)
    }
}

#[cold]
fn malformed() -> Mismatch {
    Mismatch::new("the data does not fit its own shape")
}

#[cold]
fn changed_reference() -> Mismatch {
    Mismatch::new("an entity, an id or a handle has become something else, or the other way round")
}

fn describe(saved: &ShapeNode) -> Unexpected<'static> {
    Unexpected::Other(match saved.form {
        Form::Unit => "no data",
        Form::Option => "an option",
        Form::List => "a list",
        Form::Map => "a map",
        Form::Tuple(_) => "fields without names",
        Form::Struct(_) => "fields with names",
        Form::Enum => "an enum",
        _ => "a single value",
    })
}

macro_rules! shown {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            self.show(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Mismatch;

    shown! {
        deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_i128 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_u128 deserialize_char deserialize_str
        deserialize_string deserialize_bytes deserialize_byte_buf deserialize_unit
        deserialize_ignored_any
    }

    /// Such a type keeps a copy of its input, in which no reference can be told from a number.
    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Mismatch> {
        Err(Mismatch::new(
            "the type guesses its form from the data, as one with `untagged` or `tag` does",
        ))
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_any(visitor)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.float(f32::MAX.into(), 1 << f32::MANTISSA_DIGITS, visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.float(f64::MAX, 1 << f64::MANTISSA_DIGITS, visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let saved = self.saved()?;
        if saved.form != Form::Option {
            return visitor.visit_some(self);
        }
        if !self.take::<bool>()? {
            return visitor.visit_none();
        }
        self.part(saved, 0, |reader| {
            if typeid::of::<V::Value>() == TypeId::of::<Option<Entity>>() {
                reader.check_entity(TypeId::of::<Entity>())?;
            }
            visitor.visit_some(reader)
        })
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        self.show(visitor).map_err(|error| error.within(name, ""))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let saved = self.saved()?;
        if saved.name != name {
            if Reference::WRAPPERS.contains(&name) || self.wraps_reference(saved) {
                return Err(changed_reference());
            }
            // A type may be renamed, but two in a tuple may not change places.
            let is_elsewhere = self.shape.nodes.iter().any(|other| other.name == name);
            if is_elsewhere && saved.form == Form::Newtype {
                let (saved, wanted) = (format!("a `{}`", saved.name), format!("a `{name}`"));
                let saved = Unexpected::Other(&saved);
                return Err(Mismatch::invalid_type(saved, &wanted.as_str()));
            }
        }
        match saved.form {
            Form::Newtype => self.part(saved, 0, |reader| visitor.visit_newtype_struct(reader)),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.sequence(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        self.sequence(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let value = self.sequence(visitor);
        value.map_err(|error| error.within(name, ""))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let saved = self.unwrapped()?;
        if saved.form != Form::Map {
            return Err(Mismatch::invalid_type(describe(saved), &visitor));
        }
        let count = self.take()?;
        SavedParts::new(self, saved, count).show_with_keys(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let saved = self.unwrapped()?;
        let names = || saved.parts.iter().map(|part| &*part.name);
        let count = saved.parts.len() as u32;
        let value = if !matches!(saved.form, Form::Struct(_) | Form::Unit) {
            Err(Mismatch::invalid_type(describe(saved), &visitor))
        } else if names().eq(fields.iter().copied()) {
            self.has_met_a_name = true;
            SavedParts::new(self, saved, count).show_in_order(visitor)
        } else {
            self.has_met_a_name |= names().any(|saved| fields.contains(&saved));
            match names().find(|saved| !fields.contains(saved)) {
                Some(lost) => Err(Mismatch::unknown_field(lost, fields)),
                None => SavedParts::new(self, saved, count).show_with_keys(visitor),
            }
        };
        value.map_err(|error| error.within(name, ""))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let saved = self.unwrapped()?;
        let value = if saved.form == Form::Enum {
            self.has_met_a_name = true;
            let part = saved.part(self.take()?).ok_or_else(malformed)?;
            visitor.visit_enum(Variant {
                reader: self,
                saved,
                part,
            })
        } else {
            Err(Mismatch::invalid_type(describe(saved), &visitor))
        };
        value.map_err(|error| error.within(name, ""))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}
