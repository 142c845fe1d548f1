//! Showing the fields, items or variant of a saved value to the type that reads it.

use super::{Form, Mismatch, Part, ShapeNode, read::Reader};
use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
        value::BorrowedStrDeserializer,
    },
};

/// The most items for which a reader is told to make room, since a forged count can be any.
const MOST_RESERVED: u32 = 4096;

pub(super) struct SavedParts<'r, 'de> {
    reader: &'r mut Reader<'de>,
    saved: &'de ShapeNode,
    done: u32,
    count: u32,
}

impl<'r, 'de> SavedParts<'r, 'de> {
    pub(super) fn new(reader: &'r mut Reader<'de>, saved: &'de ShapeNode, count: u32) -> Self {
        Self {
            reader,
            saved,
            done: 0,
            count,
        }
    }

    pub(super) fn show_in_order<V: Visitor<'de>>(mut self, to: V) -> Result<V::Value, Mismatch> {
        let value = to.visit_seq(&mut self)?;
        self.finish().map(|()| value)
    }

    pub(super) fn show_with_keys<V: Visitor<'de>>(mut self, to: V) -> Result<V::Value, Mismatch> {
        let value = to.visit_map(&mut self)?;
        self.finish().map(|()| value)
    }

    fn finish(self) -> Result<(), Mismatch> {
        let Self { done, count, .. } = self;
        match done == count {
            true => Ok(()),
            false => Err(Mismatch::new(format_args!(
                "the save has {count} values, and the type takes {done}"
            ))),
        }
    }

    fn next<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        let position = match self.saved.form {
            Form::List => 0,
            Form::Map => 1,
            _ => self.done,
        };
        self.done += 1;
        self.reader
            .part(self.saved, position, |reader| seed.deserialize(reader))
    }
}

impl<'de> SeqAccess<'de> for SavedParts<'_, 'de> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Mismatch> {
        let is_left = self.done < self.count;
        is_left.then(|| self.next(seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some((self.count - self.done).min(MOST_RESERVED) as usize)
    }
}

impl<'de> MapAccess<'de> for SavedParts<'_, 'de> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Mismatch> {
        let key = match self.saved.form {
            _ if self.done >= self.count => return Ok(None),
            Form::Map => self
                .reader
                .part(self.saved, 0, |reader| seed.deserialize(reader)),
            _ => {
                let name = &self.saved.parts[self.done as usize].name;
                seed.deserialize(BorrowedStrDeserializer::new(name))
            }
        };
        key.map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        self.next(seed)
    }
}

pub(super) struct Variant<'r, 'de> {
    pub(super) reader: &'r mut Reader<'de>,
    /// The enum.
    pub(super) saved: &'de ShapeNode,
    pub(super) part: &'de Part,
}

impl<'de> Variant<'_, 'de> {
    fn content<T>(
        self,
        read: impl FnOnce(&mut Reader<'de>) -> Result<T, Mismatch>,
    ) -> Result<T, Mismatch> {
        self.reader.part(self.saved, self.part.position, read)
    }
}

impl<'de> EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Mismatch;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Mismatch> {
        let name = BorrowedStrDeserializer::<Mismatch>::new(&self.part.name);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Mismatch;

    fn unit_variant(self) -> Result<(), Mismatch> {
        self.content(|reader| <()>::deserialize(reader))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Mismatch> {
        self.content(|reader| seed.deserialize(reader))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Mismatch> {
        self.content(|reader| reader.deserialize_tuple(len, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        self.content(|reader| reader.deserialize_struct("", fields, visitor))
    }
}
