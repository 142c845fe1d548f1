//! Growing a type's shape from its values.

use super::{Form, Mismatch, NodeId, Part, Reference, Shape, ShapeNode, Translate, read, write};
use crate::{
    agent::reference::{Marked, OfAgent, OfIntent, OfModel, OfRoute},
    state::GameBytes,
};
use bevy_ecs::entity::Entity;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IntoDeserializer},
};
use std::{any::TypeId, panic};
use throng_nav::MapId;

/// Writes the values of one type, and keeps their [`Shape`].
pub(crate) struct Learner {
    pub(crate) shape: Shape,
    /// For each node, the Rust type that it came from and the node that it lies in.
    origins: Vec<(Option<TypeId>, Option<NodeId>)>,
    /// The new nodes of `u64` that may be an entity in a wrapper, such as a `Box`.
    doubts: Vec<NodeId>,
}

impl Learner {
    pub(crate) fn new(name: &'static str) -> Self {
        let (name, nodes) = (name.into(), Vec::new());
        let mut learner = Self {
            shape: Shape { name, nodes },
            origins: Vec::new(),
            doubts: Vec::new(),
        };
        learner.add_node(None, None);
        learner
    }

    pub(crate) fn write<T: Serialize + DeserializeOwned>(
        &mut self,
        value: &T,
        translate: Translate,
    ) -> Result<GameBytes, Mismatch> {
        loop {
            let bytes = write::write(value, self, translate)?;
            let mut entities = std::mem::take(&mut self.doubts);
            entities.retain(|&node| holds_entity::<T>(&self.shape, node, &bytes));
            if entities.is_empty() {
                return Ok(bytes);
            }
            for node in entities {
                self.shape.nodes[node as usize].form = Form::Reference(Reference::Entity);
            }
        }
    }

    #[inline]
    pub(super) fn node(&self, node: NodeId) -> &ShapeNode {
        &self.shape.nodes[node as usize]
    }

    /// Notes what a value has here, which must be what the others had.
    #[inline]
    pub(super) fn meet(
        &mut self,
        node: NodeId,
        form: Form,
        name: &'static str,
    ) -> Result<(), Mismatch> {
        let known = &mut self.shape.nodes[node as usize];
        if known.form == form {
            return Ok(());
        }
        if known.form != Form::Unseen {
            return Err(changes_form());
        }
        (known.form, known.name) = (form, name.into());
        if form == Form::U64 {
            self.doubts.push(node);
        }
        Ok(())
    }

    /// The node of a field, a variant or a content, which is added if it is new.
    #[inline]
    pub(super) fn part(
        &mut self,
        parent: NodeId,
        (position, name): (u32, &'static str),
        origin: Option<TypeId>,
    ) -> Result<NodeId, Mismatch> {
        match self.node(parent).part(position) {
            Some(part) if std::ptr::eq(&*part.name, name) || part.name == name => Ok(part.node),
            Some(_) => Err(changes_form()),
            None => Ok(self.add_part(parent, (position, name), origin)),
        }
    }

    #[cold]
    fn add_part(
        &mut self,
        parent: NodeId,
        (position, name): (u32, &'static str),
        origin: Option<TypeId>,
    ) -> NodeId {
        let same_elder = std::iter::successors(Some(parent), |&one| self.origins[one as usize].1)
            .find(|&elder| origin.is_some() && self.origins[elder as usize].0 == origin);
        let node = same_elder.unwrap_or_else(|| self.add_node(origin, Some(parent)));
        let name = name.into();
        let parts = &mut self.shape.nodes[parent as usize].parts;
        let earlier = parts.partition_point(|part| part.position < position);
        let part = Part {
            position,
            name,
            node,
        };
        parts.insert(earlier, part);
        node
    }

    fn add_node(&mut self, origin: Option<TypeId>, parent: Option<NodeId>) -> NodeId {
        let wrapper = parent.and_then(|parent| self.origins[parent as usize].0);
        let form = match origin {
            _ if wrapper.is_some_and(is::<MapId>) => Form::Reference(Reference::Map),
            Some(id) if is::<Entity>(id) => Form::Reference(Reference::Entity),
            Some(id) if is::<Marked<OfAgent>>(id) => Form::Reference(Reference::Agent),
            Some(id) if is::<Marked<OfModel>>(id) => Form::Reference(Reference::Model),
            Some(id) if is::<Marked<OfIntent>>(id) => Form::Reference(Reference::Intent),
            Some(id) if is::<Marked<OfRoute>>(id) => Form::Reference(Reference::Route),
            Some(id) if is::<u64>(id) || is::<usize>(id) => Form::U64,
            _ => Form::Unseen,
        };
        self.origins.push((origin, parent));
        let (name, parts) = Default::default();
        self.shape.nodes.push(ShapeNode { form, name, parts });
        self.shape.nodes.len() as NodeId - 1
    }
}

/// A list shows its items by reference.
fn is<T: 'static>(id: TypeId) -> bool {
    id == TypeId::of::<T>() || id == TypeId::of::<&T>()
}

#[cold]
fn changes_form() -> Mismatch {
    Mismatch::new("two values have different forms, as those of an `untagged` enum do")
}

/// An entity is written as any `u64` is, and only its reader tells them apart: it refuses 0.
fn holds_entity<T: DeserializeOwned>(shape: &Shape, node: NodeId, bytes: &[u8]) -> bool {
    let refusal: Result<_, Mismatch> = Entity::deserialize(0_u64.into_deserializer());
    match panic::catch_unwind(|| read::read_with_zero::<T>(shape, bytes, node).err()) {
        Ok(found) => found
            .zip(refusal.err())
            .is_some_and(|(found, refusal)| found.cause() == refusal.cause()),
        // A reader that the game has written with `Entity::from_bits`.
        Err(payload) => payload
            .downcast_ref::<&str>()
            .is_some_and(|message| message.contains("entity")),
    }
}
