//! The binary data of a glTF file, and the numbers in it.

use super::{item, schema::Document};
use crate::OpenFile;
use base64::Engine;
use percent_encoding::percent_decode_str;
use std::{borrow::Cow, cell::OnceCell, path::Path};

/// The JSON of a file, and the binary chunk of a GLB.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), &'static str> {
    fn chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let (length, rest) = bytes.split_first_chunk()?;
        (rest.get(4..)?).split_at_checked(u32::from_le_bytes(*length) as usize)
    }
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let cut_off = "the file is cut off";
    let (json, rest) = bytes.get(12..).and_then(chunk).ok_or(cut_off)?;
    let binary = match rest {
        [] => rest,
        _ => chunk(rest).ok_or(cut_off)?.0,
    };
    Ok((json, Some(binary)))
}

pub(super) struct Buffers<'a> {
    document: &'a Document,
    binary: Option<&'a [u8]>,
    folder: &'a Path,
    open: &'a OpenFile<'a>,
    /// Each is fetched when a mesh needs it, so one that holds only animations may be missing.
    fetched: Vec<OnceCell<Result<Cow<'a, [u8]>, String>>>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(
        document: &'a Document,
        binary: Option<&'a [u8]>,
        path: &'a Path,
        open: &'a OpenFile<'a>,
    ) -> Self {
        Self {
            document,
            binary,
            folder: path.parent().unwrap_or(Path::new("")),
            open,
            fetched: vec![OnceCell::new(); document.buffers.len()],
        }
    }

    /// The elements of an accessor, each of `N` numbers.
    pub(super) fn read<const N: usize>(&self, index: usize) -> Result<Vec<[f64; N]>, String> {
        let own = item(&self.document.accessors, index, "accessor")?;
        if own.shape != if N == 1 { "SCALAR" } else { "VEC3" } {
            return Err(format!("accessor {index} is of the wrong type"));
        }
        let kind = (own.component_type, own.normalized);
        let mut elements = match own.buffer_view {
            Some(view) => self.elements((view, own.byte_offset), kind, own.count)?,
            None => vec![[0.0; N]; own.count as usize],
        };
        if let Some(sparse) = &own.sparse {
            let [places, values] = [&sparse.indices, &sparse.values];
            let [places, values] = [places, values].map(|it| (it.buffer_view, it.byte_offset));
            let places =
                self.elements(places, (sparse.indices.component_type, false), sparse.count)?;
            for ([at], value) in
                places
                    .into_iter()
                    .zip(self.elements(values, kind, sparse.count)?)
            {
                let element = elements.get_mut(at as usize);
                *element.ok_or_else(|| format!("accessor {index} has no element {at}"))? = value;
            }
        }
        Ok(elements)
    }

    fn elements<const N: usize>(
        &self,
        (index, offset): (usize, u32),
        (kind, is_normalized): (u16, bool),
        count: u32,
    ) -> Result<Vec<[f64; N]>, String> {
        let (width, unit, number): (usize, f64, fn([u8; 4]) -> f64) = match kind {
            5120 => (1, 127.0, |bytes| (bytes[0] as i8).into()),
            5121 => (1, 255.0, |bytes| bytes[0].into()),
            5122 => (2, 32_767.0, |[a, b, ..]| i16::from_le_bytes([a, b]).into()),
            5123 => (2, 65_535.0, |[a, b, ..]| u16::from_le_bytes([a, b]).into()),
            5125 => (4, 1.0, |bytes| u32::from_le_bytes(bytes).into()),
            5126 => (4, 1.0, |bytes| f32::from_le_bytes(bytes).into()),
            _ => return Err(format!("{kind} is no component type")),
        };
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let too_short = || format!("buffer view {index} reaches beyond its data");
        let bytes = self.buffer(view.buffer)?.get(view.byte_offset..);
        let bytes = bytes.and_then(|bytes| bytes.get(offset as usize..view.byte_length));
        let stride = view.byte_stride.map_or(0, usize::from).max(N * width);
        let mut starts = bytes.ok_or_else(too_short)?.chunks(stride);
        let elements = (0..count).map(|_| {
            let element = starts.next()?.get(..N * width)?;
            Some(std::array::from_fn(|n| {
                let mut bytes = [0; 4];
                bytes[..width].copy_from_slice(&element[n * width..][..width]);
                number(bytes) / if is_normalized { unit } else { 1.0 }
            }))
        });
        elements.collect::<Option<_>>().ok_or_else(too_short)
    }

    fn buffer(&self, index: usize) -> Result<&[u8], String> {
        let uri = item(&self.document.buffers, index, "buffer")?
            .uri
            .as_deref();
        let fetch = || match uri.map(|uri| (uri, uri.strip_prefix("data:"))) {
            None => {
                (self.binary.map(Cow::from)).ok_or_else(|| format!("buffer {index} has no data"))
            }
            Some((_, Some(data))) => {
                let data = data.split_once(";base64,").map_or(data, |(_, data)| data);
                let bytes = base64::engine::general_purpose::STANDARD.decode(data);
                (bytes.map(Cow::from))
                    .map_err(|error| format!("buffer {index} is damaged: {error}"))
            }
            Some((file, None)) => {
                let file = percent_decode_str(file).decode_utf8_lossy();
                let bytes = (self.open)(&self.folder.join(&*file));
                (bytes.map(Cow::from)).map_err(|error| format!("cannot read `{file}`: {error}"))
            }
        };
        self.fetched[index]
            .get_or_init(fetch)
            .as_deref()
            .map_err(String::clone)
    }
}
