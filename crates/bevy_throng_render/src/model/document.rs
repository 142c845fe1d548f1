//! The container: JSON, buffers and the files beside it.
//!
//! The `gltf` crate's own accessors panic on indices and ranges that are out of bounds, so only its
//! JSON types are used, and every look-up here is checked.

use std::any::type_name;

use base64::Engine;
use bevy::platform::collections::HashMap;
use gltf::json::{self, Index, Root, root::Get};

use super::{error::ModelError, extensions};

/// The files that a document refers to, by URI: their bytes, or why they could not be read.
pub(super) type OutsideFiles = HashMap<String, Result<Vec<u8>, String>>;

pub(super) struct Document {
    pub root: Root,
    pub warnings: Vec<String>,
    binary_chunk: Option<Vec<u8>>,
    buffers: Vec<Vec<u8>>,
    outside: OutsideFiles,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, ModelError> {
        let not_gltf = |cause: &dyn ToString| ModelError::NotGltf(cause.to_string());
        let (text, binary_chunk) = if bytes.starts_with(b"glTF") {
            // `Glb` subtracts its 12-byte header from the stated length without looking.
            if matches!(bytes.get(8..12), Some([0..12, 0, 0, 0])) {
                return Err(not_gltf(&"its header states an impossible length"));
            }
            let glb = gltf::Glb::from_slice(bytes).map_err(|cause| not_gltf(&cause))?;
            (glb.json, glb.bin.map(Vec::from))
        } else {
            (bytes.into(), None)
        };
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let mut json = serde_json::from_slice(text).map_err(|cause| not_gltf(&cause))?;
        let warnings = extensions::restate_as_core(&mut json)?;
        let root = serde_json::from_value(json).map_err(|cause| not_gltf(&cause))?;
        Ok(Self {
            root,
            warnings,
            binary_chunk,
            buffers: Vec::new(),
            outside: OutsideFiles::default(),
        })
    }

    /// The URIs of the buffers and images that are not inside the file.
    pub fn outside_uris(&self) -> Vec<String> {
        let buffers = self.root.buffers.iter().map(|buffer| &buffer.uri);
        let images = self.root.images.iter().map(|image| &image.uri);
        let uris = buffers.chain(images).flatten();
        uris.filter(|uri| !uri.starts_with("data:"))
            .cloned()
            .collect()
    }

    pub fn load_buffers(&mut self, outside: OutsideFiles) -> Result<(), ModelError> {
        self.outside = outside;
        for buffer in &self.root.buffers {
            let bytes = match &buffer.uri {
                Some(uri) => self.bytes_at(uri).map_err(|cause| {
                    let uri = uri.chars().take(80).collect();
                    ModelError::MissingBuffer { uri, cause }
                })?,
                None => (self.binary_chunk.take())
                    .ok_or_else(|| ModelError::broken("a buffer has neither a URI nor data"))?,
            };
            self.buffers.push(bytes);
        }
        Ok(())
    }

    pub fn bytes_at(&self, uri: &str) -> Result<Vec<u8>, String> {
        if !uri.starts_with("data:") {
            let file = self.outside.get(uri).cloned();
            return file.unwrap_or_else(|| Err("it is not inside the file".into()));
        }
        let (_, text) = uri.split_once(";base64,").ok_or("its data is not base64")?;
        let decoded = base64::engine::general_purpose::STANDARD.decode(text);
        decoded.map_err(|cause| cause.to_string())
    }

    pub fn get<T>(&self, index: Index<T>) -> Result<&T, ModelError>
    where
        Root: Get<T>,
    {
        let position = index.value();
        self.root.get(index).ok_or_else(|| {
            let kind = type_name::<T>().rsplit("::").next().unwrap_or_default();
            ModelError::broken(format!("{kind} {position} does not exist"))
        })
    }

    pub fn view_bytes(&self, index: Index<json::buffer::View>) -> Result<&[u8], ModelError> {
        let view = self.get(index)?;
        let start = usize::try_from(view.byte_offset.unwrap_or_default().0).ok();
        let length = usize::try_from(view.byte_length.0).ok();
        let buffer = self.buffers.get(view.buffer.value());
        (|| buffer?.get(start?..)?.get(..length?))().ok_or_else(|| {
            ModelError::broken(format!("buffer view {index} lies outside its buffer"))
        })
    }
}
