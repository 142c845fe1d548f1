use bevy::{
    asset::{AssetLoader, LoadContext, io::Reader},
    prelude::*,
};
use percent_encoding::percent_decode_str;

use super::{
    asset::CharacterModel,
    document::{Document, OutsideFiles},
    error::ModelError,
};

/// Claims no extension: it is chosen by the asset's type, and `.glb` stays with Bevy's own loader.
#[derive(TypePath)]
pub(crate) struct CharacterModelLoader;

impl AssetLoader for CharacterModelLoader {
    type Asset = CharacterModel;
    type Settings = ();
    type Error = ModelError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<CharacterModel, ModelError> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let document = Document::parse(&bytes)?;
        let mut outside = OutsideFiles::default();
        for uri in document.outside_uris() {
            let file = read_beside(context, &uri).await;
            outside.insert(uri, file);
        }
        CharacterModel::read(document, outside)
    }
}

async fn read_beside(context: &mut LoadContext<'_>, uri: &str) -> Result<Vec<u8>, String> {
    let relative = percent_decode_str(uri).decode_utf8_lossy();
    let path = context.path().resolve_embed_str(&relative);
    let path = path.map_err(|cause| cause.to_string())?;
    let bytes = context.read_asset_bytes(path).await;
    bytes.map_err(|cause| cause.to_string())
}
