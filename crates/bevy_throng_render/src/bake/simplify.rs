//! The coarser meshes. `optimesh` only moves a corner onto a vertex that exists, so every level of
//! detail shares one animation texture.

use std::ops::Range;

use bevy::{math::FloatOrd, platform::collections::HashMap, prelude::*};
use optimesh::simplifier::{self, SimplifyTarget, VertexData};

use super::figure::{Figure, Posed};

/// Full, medium and coarse. Beyond them an agent is a speck.
pub(crate) const MESH_LEVELS: usize = 3;

/// For medium and coarse: what the triangle count is divided by, and the range that it is kept in.
const REDUCTIONS: [(usize, Range<usize>); MESH_LEVELS - 1] = [(3, 160..800), (12, 56..120)];

/// A corner of a simplified triangle has the colour of one vertex, and moves as another does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Corner {
    pub looks_like: u32,
    pub moves_like: u32,
}

/// A triangle's material and corners.
type LevelTriangle = (usize, [Corner; 3]);

pub(super) fn levels_of_detail(
    figure: &Figure,
    standing: &Posed,
) -> [Vec<LevelTriangle>; MESH_LEVELS] {
    let welded = Welded::new(figure, standing);
    let [medium, coarse] = REDUCTIONS.map(|(divisor, range)| {
        let most = (figure.triangles.len() / divisor).clamp(range.start, range.end);
        let faces = welded.reduce_to(most).into_iter();
        faces
            .filter_map(|face| welded.unweld(face, figure, standing))
            .collect()
    });
    let unmoved = |vertex| Corner {
        looks_like: vertex,
        moves_like: vertex,
    };
    let full = (figure.triangles.iter()).map(|it| (it.material, it.corners.map(unmoved)));
    [full.collect(), medium, coarse]
}

/// Vertices that lie together and follow the same bone are one point, so that seams stay closed.
#[derive(Default)]
struct Welded {
    points: Vec<Vec3>,
    /// The points of each of the figure's triangles.
    faces: Vec<[u32; 3]>,
    /// For each point, the triangles that touch it, and with which corner.
    around: Vec<Vec<(usize, usize)>>,
}

impl Welded {
    fn new(figure: &Figure, standing: &Posed) -> Self {
        let (mut welded, mut known) = (Self::default(), HashMap::<_, u32>::default());
        for (index, triangle) in figure.triangles.iter().enumerate() {
            welded.faces.push(std::array::from_fn(|corner| {
                let vertex = triangle.corners[corner] as usize;
                let (bone, _) = figure.vertices[vertex].influences[0];
                // `optimesh` welds by position alone, so limbs that touch are moved a hair apart.
                let position = standing.positions[vertex] * (1.0 + 1e-6 * (bone % 256) as f32);
                let key = position.to_array().map(f32::to_bits);
                let point = *known.entry(key).or_insert_with(|| {
                    welded.points.push(position);
                    welded.around.push(Vec::new());
                    welded.points.len() as u32 - 1
                });
                welded.around[point as usize].push((index, corner));
                point
            }));
        }
        welded
    }

    fn reduce_to(&self, most: usize) -> Vec<[u32; 3]> {
        let whole = self
            .faces
            .iter()
            .filter(|[a, b, c]| a != b && b != c && c != a);
        let indices: Vec<_> = whole.flatten().copied().collect();
        let most = indices.len().min(3 * most);
        let points = VertexData {
            positions: bytemuck::cast_slice(&self.points),
            count: self.points.len(),
            stride: size_of::<Vec3>(),
        };
        let target = SimplifyTarget {
            target_index_count: most,
            target_error: 1.0,
            options: simplifier::SIMPLIFY_PERMISSIVE,
        };
        let mut kept = vec![0; indices.len()];
        let (count, _) = simplifier::simplify(&mut kept, &indices, &points, &target);
        kept.truncate(count);
        // It will not move an edge that many faces share. A grid merges anything, at worst to nothing.
        if count > most {
            let mut merged = vec![0; indices.len()];
            let (count, _) =
                simplifier::simplify_sloppy(&mut merged, &indices, &points, None, most, 1.0);
            if count > 0 {
                kept = merged[..count].to_vec();
            }
        }
        kept.as_chunks().0.to_vec()
    }

    /// A face takes its looks from one triangle, since corners from several would smear a palette.
    /// Each corner takes the normal that suits the face best.
    fn unweld(&self, face: [u32; 3], figure: &Figure, standing: &Posed) -> Option<LevelTriangle> {
        let area_normal = |face: [u32; 3]| {
            let [a, b, c] = face.map(|point| self.points[point as usize]);
            (b - a).cross(c - a)
        };
        let normal = area_normal(face);
        let touching = |n: usize| self.around[face[n] as usize].iter().copied();
        let candidates =
            (0..3).flat_map(|n| touching(n).map(move |(index, at)| (index, at + 3 - n)));
        let (source, turn) = candidates.max_by_key(|&(index, _)| {
            let shared = self.faces[index].iter().filter(|it| face.contains(it));
            (
                shared.count(),
                FloatOrd(area_normal(self.faces[index]).dot(normal)),
            )
        })?;
        let source = figure.triangles[source];
        let corners = [0, 1, 2].map(|n| {
            let looks_like = source.corners[(n + turn) % 3];
            let vertices = touching(n).map(|(index, at)| figure.triangles[index].corners[at]);
            let best =
                vertices.max_by_key(|&it| FloatOrd(standing.normals[it as usize].dot(normal)));
            Corner {
                looks_like,
                moves_like: best.unwrap_or(looks_like),
            }
        });
        Some((source.material, corners))
    }
}
