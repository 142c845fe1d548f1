//! Reads accessors of any component type, stride and sparseness as numbers.

use gltf::json::{
    Accessor, Index,
    accessor::{ComponentType, GenericComponentType, IndexComponentType},
    buffer::View,
    validation::Checked::Valid,
};

use super::{document::Document, error::ModelError};

/// An accessor with no buffer view is all zeros, so its count is not bounded by the file's size.
const MAX_ELEMENTS: u64 = 1 << 24;

/// How the elements of one accessor lie in a buffer view.
#[derive(Clone, Copy)]
struct Layout {
    component: ComponentType,
    normalized: bool,
    width: usize,
    count: usize,
}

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
        let layout = Layout {
            component,
            normalized: accessor.normalized,
            width: shape.multiplicity(),
            count: accessor.count.0 as usize,
        };
        let read = |view, offset, layout| {
            let numbers = self.read_view(view, offset, layout)?;
            numbers.ok_or_else(|| broken("lies outside its buffer view"))
        };
        let mut numbers = match accessor.buffer_view {
            Some(view) => read(view, accessor.byte_offset.unwrap_or_default().0, layout)?,
            None => vec![0.0; layout.count * layout.width],
        };
        if let Some(sparse) = &accessor.sparse {
            let Valid(IndexComponentType(component)) = sparse.indices.component_type else {
                return Err(broken("has sparse indices of an unknown type"));
            };
            let count = sparse.count.0.min(accessor.count.0) as usize;
            let index_layout = Layout {
                component,
                normalized: false,
                width: 1,
                count,
            };
            let (places, values) = (&sparse.indices, &sparse.values);
            let places = read(places.buffer_view, places.byte_offset.0, index_layout)?;
            let values = read(
                values.buffer_view,
                values.byte_offset.0,
                Layout { count, ..layout },
            )?;
            for (place, value) in places.iter().zip(values.chunks_exact(layout.width)) {
                let element = numbers.chunks_exact_mut(layout.width).nth(*place as usize);
                element
                    .ok_or_else(|| broken("has a sparse index past its end"))?
                    .copy_from_slice(value);
            }
        }
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(broken("holds a number that is not finite"));
        }
        Ok((numbers, layout.width))
    }

    /// The elements of an accessor that must have `N` components.
    pub fn elements<const N: usize>(
        &self,
        index: Index<Accessor>,
    ) -> Result<Vec<[f32; N]>, ModelError> {
        let (numbers, width) = self.numbers(index)?;
        if width != N {
            return Err(ModelError::broken(format!(
                "accessor {index} has {width} components where {N} are needed"
            )));
        }
        Ok(numbers.as_chunks().0.to_vec())
    }

    /// `None` if the elements do not fit in the view.
    fn read_view(
        &self,
        view: Index<View>,
        offset: u64,
        layout: Layout,
    ) -> Result<Option<Vec<f32>>, ModelError> {
        let bytes = self.view_bytes(view)?;
        let size = layout.component.size();
        let element_size = size * layout.width;
        let stated_stride = self.get(view)?.byte_stride.map_or(0, |stride| stride.0);
        let stride = stated_stride.max(element_size);
        let start = usize::try_from(offset).unwrap_or(usize::MAX);
        let mut elements = bytes.get(start..).unwrap_or_default().chunks(stride);
        let mut numbers = Vec::new();
        for _ in 0..layout.count {
            let Some(element) = elements.next().and_then(|it| it.get(..element_size)) else {
                return Ok(None);
            };
            numbers.extend(element.chunks_exact(size).map(|bytes| layout.decode(bytes)));
        }
        Ok(Some(numbers))
    }
}

impl Layout {
    /// Indices pass through `f32` too: it is exact up to `MAX_ELEMENTS`.
    fn decode(self, bytes: &[u8]) -> f32 {
        let mut padded = [0; 4];
        padded[..bytes.len()].copy_from_slice(bytes);
        let bits = u32::from_le_bytes(padded);
        let (value, full_scale) = match self.component {
            ComponentType::F32 => return f32::from_bits(bits),
            ComponentType::U32 => return bits as f32,
            ComponentType::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
            ComponentType::U8 => (bits as f32, f32::from(u8::MAX)),
            ComponentType::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
            ComponentType::U16 => (bits as f32, f32::from(u16::MAX)),
        };
        if self.normalized {
            (value / full_scale).max(-1.0)
        } else {
            value
        }
    }
}
