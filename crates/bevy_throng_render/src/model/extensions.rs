//! Restates in core glTF what the `gltf` crate's types would refuse or drop.

use serde_json::{Value, json};

use super::error::ModelError;

/// Extensions that are either read, or only refine a material that is still right without them.
const ACCEPTED: [&str; 6] = [
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

/// Returns warnings of what was lost.
pub(super) fn restate_as_core(root: &mut Value) -> Result<Vec<String>, ModelError> {
    let required = root["extensionsRequired"].as_array().into_iter().flatten();
    let is_unknown = |name: &&str| !ACCEPTED.iter().any(|it| name.starts_with(it));
    if let Some(name) = required.filter_map(Value::as_str).find(is_unknown) {
        return Err(ModelError::UnsupportedExtension(name.into()));
    }
    let mut warnings = Vec::new();
    for scene in objects(root, "scenes").filter(|it| it["nodes"].is_null()) {
        scene["nodes"] = json!([]);
    }
    // With no PNG or JPEG to fall back on, the image is an extension's.
    for texture in objects(root, "textures").filter(|it| it["source"].is_null()) {
        let mut extensions = texture["extensions"].as_object().into_iter().flatten();
        if let Some(source) = extensions.find_map(|(_, it)| it["source"].as_u64()) {
            texture["source"] = source.into();
        }
    }
    warnings.extend(objects(root, "materials").filter_map(restate_specular_glossiness));
    for animation in objects(root, "animations") {
        if let Some(Value::Array(channels)) = animation.get_mut("channels") {
            warnings.extend(channels.iter_mut().filter_map(restate_pointer));
            channels.retain(|channel| !channel["target"]["node"].is_null());
        }
    }
    warnings.sort();
    warnings.dedup();
    Ok(warnings)
}

/// Only objects, since assigning to a field of anything else panics.
fn objects<'a>(parent: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    let items = parent.get_mut(list).and_then(Value::as_array_mut);
    items.into_iter().flatten().filter(|item| item.is_object())
}

fn restate_specular_glossiness(material: &mut Value) -> Option<String> {
    const NAME: &str = "KHR_materials_pbrSpecularGlossiness";
    let old = material["extensions"].get(NAME)?;
    let fallback = &material["pbrMetallicRoughness"];
    let has_fallback = ["baseColorFactor", "baseColorTexture"].map(|it| fallback.get(it).is_some());
    if has_fallback[1] || has_fallback[0] && old["diffuseTexture"].is_null() {
        return None;
    }
    // A texture of glossiness is not read, and its factor alone would make a mirror.
    let textured = old.get("specularGlossinessTexture").map_or(1.0, |_| 0.5);
    material["pbrMetallicRoughness"] = json!({
        "baseColorFactor": old.get("diffuseFactor").unwrap_or(&json!([1, 1, 1, 1])),
        "baseColorTexture": old["diffuseTexture"],
        "metallicFactor": 0,
        "roughnessFactor": 1.0 - old["glossinessFactor"].as_f64().unwrap_or(1.0) * textured,
    });
    Some(format!("its {NAME} is drawn without the specular colour"))
}

fn restate_pointer(channel: &mut Value) -> Option<String> {
    const NAME: &str = "KHR_animation_pointer";
    let pointer = channel["target"]["extensions"][NAME]["pointer"].as_str()?;
    if let ["", "nodes", node, path] = pointer.split('/').collect::<Vec<_>>()[..]
        && let Ok(node) = node.parse::<u32>()
    {
        channel["target"] = json!({ "node": node, "path": path });
        return None;
    }
    Some(format!("its {NAME} to {pointer} is not played"))
}
