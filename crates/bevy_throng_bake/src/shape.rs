//! The triangles of a Bevy mesh.

use bevy_mesh::{Mesh, PrimitiveTopology, VertexAttributeValues};
use bevy_throng::nav::formats::LevelMesh;

/// In the mesh's own space. One of points or lines has none.
pub(crate) fn of(mesh: &Mesh) -> Result<LevelMesh, &'static str> {
    let is_gone = "has only `RenderAssetUsages::RENDER_WORLD`, so its vertices are gone";
    let positions = mesh.try_attribute_option(Mesh::ATTRIBUTE_POSITION);
    let positions = positions.map_err(|_| is_gone)?;
    let positions = positions.and_then(VertexAttributeValues::as_float3);
    let positions = positions.ok_or("has no positions of three floats")?;
    let indices = match mesh.try_indices_option().map_err(|_| is_gone)? {
        Some(indices) => Vec::from_iter(indices.iter().map(|index| index as u32)),
        None => (0..positions.len() as u32).collect(),
    };
    let triangles = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => indices.as_chunks().0.to_vec(),
        PrimitiveTopology::TriangleStrip => {
            let threes = indices.array_windows().enumerate();
            (threes.map(|(n, &[a, b, c])| [[a, b, c], [b, a, c]][n % 2])).collect()
        }
        _ => Vec::new(),
    };
    let positions = positions.iter().map(|at| at.map(f64::from));
    Ok(LevelMesh::new(positions.collect(), triangles))
}
