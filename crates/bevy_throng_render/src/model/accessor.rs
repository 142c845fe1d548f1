//! Reads accessors of any component type, stride and sparseness as numbers.

use gltf::json::{
    Accessor, Index,
    accessor::{ComponentType, GenericComponentType, IndexComponentType},
    buffer::View,
    validation::{Checked::Valid, USize64},
};

use super::{document::Document, error::ModelError};

/// An accessor with no buffer view is all zeros, so its count is not bounded by the file's size.
const MAX_ELEMENTS: u64 = 1 << 24;

impl Document {
    /// Every component of every element, and the number of components in one element.
    pub fn numbers(&self, index: Index<Accessor>) -> Result<(Vec<f32>, usize), ModelError> {
        let broken = |cause| ModelError::broken(format!("accessor {index} {cause}"));
        let accessor = self.get(index)?;
        let (Valid(GenericComponentType(component)), Valid(shape)) =
            (accessor.component_type, accessor.type_)
        else {
            return Err(broken("has an unknown type"));
        };
        ModelError::check_limit("elements in one accessor", accessor.count.0, MAX_ELEMENTS)?;
        let (count, width) = (accessor.count.0 as usize, shape.multiplicity());
        let read = |view: Index<View>, offset: USize64, component: ComponentType, width, count| {
            let start = usize::try_from(offset.0).unwrap_or(usize::MAX);
            let bytes = self.view_bytes(view)?.get(start..).unwrap_or_default();
            let size: usize = component.size() * width;
            let stride = self
                .get(view)?
                .byte_stride
                .map_or(size, |it| it.0.max(size));
            let elements = bytes.chunks(stride).map_while(|it| it.get(..size));
            let components = elements
                .take(count)
                .flat_map(|it| it.chunks_exact(component.size()));
            let numbers: Vec<_> = components.map(|it| decode(it, component)).collect();
            let is_whole = numbers.len() == count * width;
            is_whole
                .then_some(numbers)
                .ok_or_else(|| broken("lies outside its buffer view"))
        };
        let offset = accessor.byte_offset.unwrap_or_default();
        let mut numbers = match accessor.buffer_view {
            Some(view) => read(view, offset, component, width, count)?,
            None => vec![0.0; count * width],
        };
        if let Some(sparse) = &accessor.sparse {
            let (at, to) = (&sparse.indices, &sparse.values);
            let Valid(IndexComponentType(index_type)) = at.component_type else {
                return Err(broken("has sparse indices of an unknown type"));
            };
            let count = sparse.count.0.min(accessor.count.0) as usize;
            let places = read(at.buffer_view, at.byte_offset, index_type, 1, count)?;
            let values = read(to.buffer_view, to.byte_offset, component, width, count)?;
            for (place, value) in places.iter().zip(values.chunks_exact(width)) {
                let element = numbers.chunks_exact_mut(width).nth(*place as usize);
                let element = element.ok_or_else(|| broken("has a sparse index past its end"))?;
                element.copy_from_slice(value);
            }
        }
        if let Some(full) = full_scale(component).filter(|_| accessor.normalized) {
            numbers
                .iter_mut()
                .for_each(|it| *it = (*it / full).max(-1.0));
        }
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(broken("holds a number that is not finite"));
        }
        Ok((numbers, width))
    }

    /// The elements of an accessor that must have `N` components.
    pub fn elements<const N: usize>(
        &self,
        index: Index<Accessor>,
    ) -> Result<Vec<[f32; N]>, ModelError> {
        let (numbers, width) = self.numbers(index)?;
        if width != N {
            let cause = format!("accessor {index} has {width} components where {N} are needed");
            return Err(ModelError::Broken(cause));
        }
        Ok(numbers.as_chunks().0.to_vec())
    }
}

/// Indices pass through `f32` too: it is exact up to `MAX_ELEMENTS`.
fn decode(bytes: &[u8], component: ComponentType) -> f32 {
    let bits = (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    match component {
        ComponentType::F32 => f32::from_bits(bits),
        ComponentType::I8 => (bits as i8).into(),
        ComponentType::I16 => (bits as i16).into(),
        ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => bits as f32,
    }
}

fn full_scale(component: ComponentType) -> Option<f32> {
    match component {
        ComponentType::I8 => Some(i8::MAX.into()),
        ComponentType::U8 => Some(u8::MAX.into()),
        ComponentType::I16 => Some(i16::MAX.into()),
        ComponentType::U16 => Some(u16::MAX.into()),
        ComponentType::U32 | ComponentType::F32 => None,
    }
}
