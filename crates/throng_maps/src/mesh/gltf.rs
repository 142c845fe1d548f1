//! The triangles of the default scene of a glTF or GLB file, at rest.

mod buffers;
mod schema;

use super::LevelMesh;
use crate::{FileError, OpenFile};
use buffers::Buffers;
use schema::{Document, Node, Primitive};
use std::path::Path;
use throng_text::{check_memory, decode_text};

/// Nodes can show one mesh again and again, so a small file could ask for any number.
const MOST_ELEMENTS: u64 = 1 << 27;
/// A mesh answers to the names of so many nodes over it.
const MOST_NAMES: usize = 16;
const COMPRESSIONS: [&str; 3] = [
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
];
const UNMOVED: Affine = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]];

type Affine = [[f64; 3]; 4];

pub(crate) fn parse(
    path: &Path,
    bytes: &[u8],
    open: &OpenFile,
) -> Result<Vec<LevelMesh>, FileError> {
    let (json, binary) = buffers::split(bytes).map_err(FileError::new)?;
    let document: Document = serde_json::from_str(&decode_text(json)?).map_err(|error| {
        let fault = FileError::new(format!("this is no glTF file: {error}"));
        match binary {
            Some(_) => fault,
            None => fault.at_line(error.line()),
        }
    })?;
    let mut required = document.extensions_required.iter();
    if let Some(name) = required.find(|name| COMPRESSIONS.contains(&name.as_str())) {
        let cause = format!("the meshes are compressed with {name}: export them without");
        return Err(FileError::new(cause));
    }
    let placed = place(&document).map_err(FileError::new)?;
    let count = |index: Option<usize>| document.accessors.get(index?).map(|own| own.count);
    let elements = placed.iter().map(|&(part, ..)| {
        let counts = [part.attributes.position, part.indices].map(count);
        counts.into_iter().flatten().map(u64::from).sum::<u64>()
    });
    let elements: u64 = elements.sum();
    if elements > MOST_ELEMENTS {
        let cause = format!("the scene has more than {MOST_ELEMENTS} vertices and indices");
        return Err(FileError::new(cause));
    }
    check_memory(
        elements * 32,
        format_args!("{elements} vertices and indices"),
    )?;
    let buffers = Buffers::new(&document, binary, path, open);
    let meshes = placed.into_iter().map(|(part, transform, mut names)| {
        let material = part.material.and_then(|at| document.materials.get(at));
        names.splice(0..0, material.and_then(|own| own.name.clone()));
        let mut mesh = read(part, &buffers)?.transformed(transform);
        (mesh.names, mesh.is_two_sided) = (names, material.is_some_and(|own| own.double_sided));
        Ok(mesh)
    });
    meshes
        .collect::<Result<_, String>>()
        .map_err(FileError::new)
}

fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T, String> {
    list.get(index)
        .ok_or_else(|| format!("the file lacks {what} {index}"))
}

/// Every primitive that the scene shows, with its transform and its names.
fn place(document: &Document) -> Result<Vec<(&Primitive, Affine, Vec<String>)>, String> {
    let roots = match document
        .scene
        .or((!document.scenes.is_empty()).then_some(0))
    {
        Some(scene) => item(&document.scenes, scene, "scene")?.nodes.clone(),
        None => return Err("the file has no scene".into()),
    };
    let mut unread = Vec::from_iter(roots.iter().rev().map(|&root| (root, UNMOVED, Vec::new())));
    let (mut is_seen, mut placed) = (vec![false; document.nodes.len()], Vec::new());
    while let Some((index, parent, mut names)) = unread.pop() {
        let node = item(&document.nodes, index, "node")?;
        if std::mem::replace(&mut is_seen[index], true) {
            return Err(format!("node {index} is in the scene twice"));
        }
        let transform = compose(parent, local(node));
        names.splice(0..0, node.name.clone());
        names.truncate(MOST_NAMES);
        let children = node.children.iter().rev();
        unread.extend(children.map(|&child| (child, transform, names.clone())));
        // A skinned mesh is a character, and no part of the level.
        if let Some(mesh) = node.mesh.filter(|_| node.skin.is_none()) {
            let mesh = item(&document.meshes, mesh, "mesh")?;
            names.splice(0..0, mesh.name.clone());
            placed.extend((mesh.primitives.iter()).map(|part| (part, transform, names.clone())));
            if placed.len() as u64 > MOST_ELEMENTS / 128 {
                return Err(format!(
                    "the scene has more than {} meshes",
                    MOST_ELEMENTS / 128
                ));
            }
        }
    }
    Ok(placed)
}

fn local(node: &Node) -> Affine {
    if let Some(matrix) = node.matrix {
        return [0, 4, 8, 12].map(|first| [0, 1, 2].map(|row| matrix[first + row]));
    }
    let [x, y, z, w] = node.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
    let axes = [
        [0.5 - y * y - z * z, x * y + z * w, x * z - y * w],
        [x * y - z * w, 0.5 - x * x - z * z, y * z + x * w],
        [x * z + y * w, y * z - x * w, 0.5 - x * x - y * y],
    ];
    let scale = node.scale.unwrap_or([1.0; 3]);
    let [x, y, z] = [0, 1, 2].map(|axis| axes[axis].map(|along| 2.0 * along * scale[axis]));
    [x, y, z, node.translation.unwrap_or_default()]
}

fn compose([x, y, z, origin]: Affine, child: Affine) -> Affine {
    let mut both = child.map(|at| [0, 1, 2].map(|n| x[n] * at[0] + y[n] * at[1] + z[n] * at[2]));
    both[3] = [0, 1, 2].map(|n| both[3][n] + origin[n]);
    both
}

fn read(part: &Primitive, buffers: &Buffers) -> Result<LevelMesh, String> {
    const TRIANGLES: u8 = 4;
    const STRIP: u8 = 5;
    const FAN: u8 = 6;
    let mode = part.mode.unwrap_or(TRIANGLES);
    let Some(positions) = part.attributes.position.filter(|_| mode >= TRIANGLES) else {
        return Ok(LevelMesh::default());
    };
    let positions = buffers.read::<3>(positions)?;
    let indices = match part.indices {
        Some(indices) => Vec::from_iter(buffers.read(indices)?.iter().map(|&[at]| at as u32)),
        None => (0..positions.len() as u32).collect(),
    };
    let threes = indices.array_windows();
    let triangles = match mode {
        STRIP => Vec::from_iter(
            threes
                .enumerate()
                .map(|(n, &[a, b, c])| [[a, b, c], [b, a, c]][n % 2]),
        ),
        FAN => threes.map(|&[_, b, c]| [indices[0], b, c]).collect(),
        _ => indices.as_chunks().0.to_vec(),
    };
    Ok(LevelMesh::new(positions, triangles))
}
