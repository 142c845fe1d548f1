use thiserror::Error;

/// Why a glTF file cannot be used as a character. The asset server adds the file's name.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The file itself could not be read.
    #[error("cannot read the file: {0}")]
    Io(#[from] std::io::Error),
    /// The bytes are neither a `.glb` container nor glTF's JSON.
    #[error("not a glTF file: {0}")]
    NotGltf(String),
    /// The file is glTF, and contradicts itself.
    #[error("broken glTF: {0}")]
    Broken(String),
    /// A buffer that lies beside the file could not be read.
    #[error("cannot read its buffer {uri}: {cause}")]
    MissingBuffer {
        /// The buffer, as the file names it.
        uri: String,
        /// What went wrong.
        cause: String,
    },
    /// The file cannot be read without an extension, such as mesh compression.
    #[error("it requires the extension {0}; export it without")]
    UnsupportedExtension(String),
    /// The scene holds nothing to draw.
    #[error("its scene has no triangles")]
    NoTriangles,
    /// The file holds far more than a crowd could draw.
    #[error("it has {count} {what}, and the limit is {limit}")]
    Oversized {
        /// What there is too much of.
        what: &'static str,
        /// How many there are.
        count: u64,
        /// How many there may be.
        limit: u64,
    },
}

impl ModelError {
    pub(super) fn broken(cause: impl Into<String>) -> Self {
        Self::Broken(cause.into())
    }

    pub(super) fn check_limit(what: &'static str, count: u64, limit: u64) -> Result<(), Self> {
        if count > limit {
            return Err(Self::Oversized { what, count, limit });
        }
        Ok(())
    }
}
