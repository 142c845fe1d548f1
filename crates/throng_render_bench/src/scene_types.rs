//! What a spawned glTF scene holds. Bevy's `reflect_auto_register` feature would register it.

use bevy::{
    animation::{AnimatedBy, AnimationTargetId},
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, VisibilityClass},
    },
    gltf::*,
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    prelude::*,
};

pub fn plugin(app: &mut App) {
    app.register_type::<(
        Name,
        ChildOf,
        Children,
        Transform,
        GlobalTransform,
        TransformTreeChanged,
    )>()
    .register_type::<(
        Visibility,
        InheritedVisibility,
        ViewVisibility,
        VisibilityClass,
        Aabb,
    )>()
    .register_type::<(
        Mesh3d,
        SkinnedMesh,
        DynamicSkinnedMeshBounds,
        MorphWeights,
        MeshMorphWeights,
    )>()
    .register_type::<(AnimationPlayer, AnimationTargetId, AnimatedBy)>()
    .register_type::<(GltfSceneName, GltfMeshName, GltfMaterialName)>()
    .register_type::<(
        GltfExtras,
        GltfSceneExtras,
        GltfMeshExtras,
        GltfMaterialExtras,
    )>();
}
