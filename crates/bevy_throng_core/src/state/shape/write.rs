//! Writing a value as postcard does, while its shape is learned and its references are translated.

use super::{Form, Learner, MAX_DEPTH, Mismatch, NodeId, Translate};
use crate::state::{Few, GameBytes};
use serde::{Serialize, Serializer, ser};
use smallvec::SmallVec;
use std::any::type_name;

type Written = Result<(), Mismatch>;

pub(super) fn write<T: Serialize>(
    value: &T,
    learner: &mut Learner,
    translate: Translate,
) -> Result<GameBytes, Mismatch> {
    let mut writer = ValueWriter {
        learner,
        translate,
        bytes: SmallVec::new(),
        node: 0,
        depth: 0,
        references: 0,
    };
    value.serialize(&mut writer)?;
    Ok(Few(writer.bytes))
}

struct ValueWriter<'a> {
    learner: &'a mut Learner,
    translate: Translate<'a>,
    bytes: SmallVec<[u8; 16]>,
    /// That of the value which is being written.
    node: NodeId,
    depth: u16,
    /// How many have been written.
    references: usize,
}

struct Sink<'a>(&'a mut SmallVec<[u8; 16]>);

impl postcard::ser_flavors::Flavor for Sink<'_> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

impl<'a> ValueWriter<'a> {
    #[inline]
    fn put<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        postcard::serialize_with_flavor(value, Sink(&mut self.bytes)).map_err(Mismatch::new)
    }

    #[inline]
    fn plain<T: Serialize + ?Sized>(&mut self, form: Form, value: &T) -> Written {
        self.learner.meet(self.node, form, "")?;
        self.put(value)
    }

    /// Writes a part of the node `parent`.
    fn part<T: Serialize + ?Sized>(
        &mut self,
        parent: NodeId,
        key: (u32, &'static str),
        value: &T,
    ) -> Written {
        if self.depth == MAX_DEPTH {
            return Err(Mismatch::too_deep());
        }
        self.node = self.learner.part(parent, key, Some(typeid::of::<T>()))?;
        self.depth += 1;
        let written = value.serialize(&mut *self);
        self.depth -= 1;
        written.map_err(|error| error.within(&self.learner.node(parent).name, key.1))
    }

    #[inline]
    fn open(&mut self, form: Form, name: &'static str) -> Result<PartWriter<'_, 'a>, Mismatch> {
        self.learner.meet(self.node, form, name)?;
        Ok(PartWriter {
            node: self.node,
            next: 0,
            writer: self,
        })
    }

    fn open_counted(
        &mut self,
        form: Form,
        len: Option<usize>,
    ) -> Result<PartWriter<'_, 'a>, Mismatch> {
        let unknown = || Mismatch::new("a list or a map has no length, as with `flatten`");
        self.put(&len.ok_or_else(unknown)?)?;
        self.open(form, "")
    }

    #[inline]
    fn choose(&mut self, name: &'static str, position: u32) -> Written {
        self.learner.meet(self.node, Form::Enum, name)?;
        self.put(&position)
    }

    #[inline]
    fn enter_variant(&mut self, name: &'static str, key: (u32, &'static str)) -> Written {
        self.choose(name, key.0)?;
        self.node = self.learner.part(self.node, key, None)?;
        Ok(())
    }

    /// Writes a collection. One whose order follows from hashes or from entities, and so differs
    /// from run to run, is put in the order of its bytes.
    fn collect<I: IntoIterator>(
        &mut self,
        form: Form,
        items: I,
        write: impl Fn(&mut Self, NodeId, I::Item) -> Written,
    ) -> Written {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        let node = self
            .open_counted(form, most.filter(|&most| most == least))?
            .node;
        let collection = match least {
            0 | 1 => "",
            _ => type_name::<I>().split('<').next().unwrap_or_default(),
        };
        let is_one_of = |names: [&str; 2]| names.iter().any(|name| collection.ends_with(name));
        let is_hashed = is_one_of(["::HashMap", "::HashSet"]);
        let is_tree = is_one_of(["::BTreeMap", "::BTreeSet"]);
        let (mut edges, references) = (Vec::new(), self.references);
        for item in items {
            edges.extend((is_hashed || is_tree).then_some(self.bytes.len()));
            write(self, node, item)?;
        }
        if let Some(&start) = edges
            .first()
            .filter(|_| is_hashed || self.references > references)
        {
            edges.push(self.bytes.len());
            let entries = edges.windows(2).map(|edge| &self.bytes[edge[0]..edge[1]]);
            let mut entries: Vec<_> = entries.collect();
            entries.sort_unstable();
            let sorted = entries.concat();
            self.bytes[start..].copy_from_slice(&sorted);
        }
        Ok(())
    }
}

macro_rules! plain {
    ($($method:ident $type:ty, $form:ident;)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Written {
            self.plain(Form::$form, &value)
        }
    )*};
}

impl<'w, 'a> Serializer for &'w mut ValueWriter<'a> {
    type Ok = ();
    type Error = Mismatch;
    type SerializeSeq = PartWriter<'w, 'a>;
    type SerializeTuple = PartWriter<'w, 'a>;
    type SerializeTupleStruct = PartWriter<'w, 'a>;
    type SerializeTupleVariant = PartWriter<'w, 'a>;
    type SerializeMap = PartWriter<'w, 'a>;
    type SerializeStruct = PartWriter<'w, 'a>;
    type SerializeStructVariant = PartWriter<'w, 'a>;

    plain! {
        serialize_bool bool, Bool;
        serialize_i8 i8, I8;
        serialize_i16 i16, I16;
        serialize_i32 i32, I32;
        serialize_i64 i64, I64;
        serialize_i128 i128, I128;
        serialize_u8 u8, U8;
        serialize_u32 u32, U32;
        serialize_u128 u128, U128;
        serialize_f32 f32, F32;
        serialize_f64 f64, F64;
        serialize_char char, Char;
        serialize_str &str, Text;
        serialize_bytes &[u8], Bytes;
    }

    #[inline]
    fn serialize_u16(self, value: u16) -> Written {
        match self.learner.node(self.node).form {
            Form::Reference(_) => self.serialize_u64(value.into()),
            _ => self.plain(Form::U16, &value),
        }
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Written {
        let Form::Reference(reference) = self.learner.node(self.node).form else {
            return self.plain(Form::U64, &value);
        };
        self.references += 1;
        let translated = (self.translate)(reference, value).map_err(Mismatch::new)?;
        self.put(&translated)
    }

    fn serialize_none(self) -> Written {
        self.plain(Form::Option, &false)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.plain(Form::Option, &true)?;
        self.part(self.node, (0, ""), value)
    }

    #[inline]
    fn serialize_unit(self) -> Written {
        self.learner.meet(self.node, Form::Unit, "")
    }

    #[inline]
    fn serialize_unit_struct(self, name: &'static str) -> Written {
        self.learner.meet(self.node, Form::Unit, name)
    }

    #[inline]
    fn serialize_unit_variant(self, name: &'static str, at: u32, variant: &'static str) -> Written {
        self.enter_variant(name, (at, variant))?;
        self.serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Written {
        self.open(Form::Newtype, name)?.field("", value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        at: u32,
        variant: &'static str,
        value: &T,
    ) -> Written {
        self.choose(name, at)?;
        self.part(self.node, (at, variant), value)
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<PartWriter<'w, 'a>, Mismatch> {
        self.open_counted(Form::List, len)
    }

    fn serialize_tuple(self, len: usize) -> Result<PartWriter<'w, 'a>, Mismatch> {
        self.open(Form::Tuple(len as u32), "")
    }

    fn serialize_tuple_struct(
        self,
        name: &'static str,
        len: usize,
    ) -> Result<PartWriter<'w, 'a>, Mismatch> {
        self.open(Form::Tuple(len as u32), name)
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        at: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<PartWriter<'w, 'a>, Mismatch> {
        self.enter_variant(name, (at, variant))?;
        self.open(Form::Tuple(len as u32), variant)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<PartWriter<'w, 'a>, Mismatch> {
        self.open_counted(Form::Map, len)
    }

    #[inline]
    fn serialize_struct(
        self,
        name: &'static str,
        len: usize,
    ) -> Result<PartWriter<'w, 'a>, Mismatch> {
        self.open(Form::Struct(len as u32), name)
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        at: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<PartWriter<'w, 'a>, Mismatch> {
        self.enter_variant(name, (at, variant))?;
        self.open(Form::Struct(len as u32), variant)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        self.collect(Form::List, items, |writer, node, item| {
            writer.part(node, (0, ""), &item)
        })
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Written {
        self.collect(Form::Map, entries, |writer, node, (key, value)| {
            writer.part(node, (0, ""), &key)?;
            writer.part(node, (1, ""), &value)
        })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Writes the parts of one node.
struct PartWriter<'w, 'a> {
    writer: &'w mut ValueWriter<'a>,
    node: NodeId,
    next: u32,
}

impl PartWriter<'_, '_> {
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
        self.next += 1;
        self.writer.part(self.node, (self.next - 1, name), value)
    }
}

macro_rules! parts {
    ($($form:ident { $($methods:tt)* })*) => {$(
        impl ser::$form for PartWriter<'_, '_> {
            type Ok = ();
            type Error = Mismatch;

            $($methods)*

            fn end(self) -> Written {
                Ok(())
            }
        }
    )*};
}

macro_rules! by_position {
    ($method:ident) => {
        fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
            self.field("", value)
        }
    };
    ($method:ident, $position:literal) => {
        fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
            self.writer.part(self.node, ($position, ""), value)
        }
    };
}

macro_rules! by_name {
    () => {
        fn serialize_field<T: Serialize + ?Sized>(
            &mut self,
            name: &'static str,
            value: &T,
        ) -> Written {
            self.field(name, value)
        }

        fn skip_field(&mut self, name: &'static str) -> Written {
            let cause = "a field is left out of some values, by `skip_serializing_if`";
            Err(Mismatch::new(cause).within(&self.writer.learner.node(self.node).name, name))
        }
    };
}

parts! {
    SerializeSeq { by_position!(serialize_element, 0); }
    SerializeMap { by_position!(serialize_key, 0); by_position!(serialize_value, 1); }
    SerializeTuple { by_position!(serialize_element); }
    SerializeTupleStruct { by_position!(serialize_field); }
    SerializeTupleVariant { by_position!(serialize_field); }
    SerializeStruct { by_name!(); }
    SerializeStructVariant { by_name!(); }
}
