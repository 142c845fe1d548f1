//! The peer's navigation mesh, by the steps of Recast.

use crate::Result;
use bevy_landmass::{HeightPolygon, prelude::*};
use bevy_math::{DVec3, UVec3};
use bevy_throng::{
    nav::formats::{BakeSettings, LevelMesh},
    prelude::Terrain,
};
use rerecast::{
    AreaType, ConfigBuilder, Contour, DetailNavmesh, HeightfieldBuilder, PolygonNavmesh, SubMesh,
    TriMesh,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// The side of an island, in voxels. The peer looks at every polygon of an island to find a point, so one large
/// island would be unfair to it.
const ISLAND: u16 = 128;

pub(super) type Islands = Vec<Arc<ValidNavigationMesh3d>>;

/// For an agent that is as wide as a cell.
pub(super) fn build(meshes: &[LevelMesh], settings: BakeSettings) -> Result<Islands> {
    let slope = (settings.slope as f32).to_radians();
    let mut level = TriMesh::default();
    for mesh in meshes {
        let mut part = TriMesh {
            vertices: Vec::from_iter(mesh.positions.iter().map(|&at| DVec3::from(at).as_vec3a())),
            indices: Vec::from_iter(mesh.triangles.iter().map(|&corners| UVec3::from(corners))),
            area_types: vec![AreaType::NOT_WALKABLE; mesh.triangles.len()],
        };
        if mesh.terrain != Terrain::WATER {
            part.mark_walkable_triangles(slope);
        }
        level.extend(part);
    }
    let config = ConfigBuilder {
        cell_size_fraction: 2.0,
        agent_radius: settings.cell_size as f32 / 2.0,
        agent_height: settings.agent_height as f32,
        walkable_climb: settings.step as f32,
        walkable_slope_angle: slope,
        aabb: level.compute_aabb().ok_or("the level is empty")?,
        ..ConfigBuilder::default()
    }
    .build();
    let (height, climb) = (config.walkable_height, config.walkable_climb);
    let mut voxels = HeightfieldBuilder {
        aabb: config.aabb,
        cell_size: config.cell_size,
        cell_height: config.cell_height,
    }
    .build()?;
    voxels.rasterize_triangles(&level, climb)?;
    voxels.filter_low_hanging_walkable_obstacles(climb);
    voxels.filter_ledge_spans(height, climb);
    voxels.filter_walkable_low_height_spans(height);
    let mut floors = voxels.into_compact(height, climb)?;
    floors.erode_walkable_area(config.walkable_radius);
    floors.build_distance_field();
    floors.build_regions(0, config.min_region_area, config.merge_region_area)?;
    // Short edges would only make more polygons to search.
    let mut contours =
        floors.build_contours(config.max_simplification_error, 0, config.contour_flags);
    // rerecast cannot cut a hole into a region, so the peer's agents walk through a few posts.
    contours.contours.retain(|own| !is_hole(own));
    let coarse = contours.into_polygon_mesh(config.max_vertices_per_polygon)?;
    let (spacing, error) = (config.detail_sample_dist, config.detail_sample_max_error);
    let detail = DetailNavmesh::new(&coarse, &floors, spacing, error)?;
    let mut islands = BTreeMap::<_, Vec<_>>::new();
    for (corners, heights) in coarse.polygons().zip(&detail.meshes) {
        let corners = Vec::from_iter(corners);
        let square = coarse.vertices[usize::from(corners[0])] / ISLAND;
        let island = islands.entry((square.x, square.z)).or_default();
        island.push((corners, heights));
    }
    let valid = |polygons| Ok(convert(&coarse, &detail, polygons).validate()?.into());
    islands.into_values().map(valid).collect()
}

fn is_hole(Contour { vertices, .. }: &Contour) -> bool {
    let edges = vertices.iter().zip(vertices.iter().cycle().skip(1));
    let areas = edges
        .map(|((a, _), (b, _))| i64::from(b.x) * i64::from(a.z) - i64::from(a.x) * i64::from(b.z));
    areas.sum::<i64>() < 0
}

fn convert(
    coarse: &PolygonNavmesh,
    detail: &DetailNavmesh,
    polygons: Vec<(Vec<u16>, &SubMesh)>,
) -> NavigationMesh3d {
    let scale = bevy_math::vec3(coarse.cell_size, coarse.cell_height, coarse.cell_size);
    let used = BTreeSet::from_iter(polygons.iter().flat_map(|own| own.0.iter().copied()));
    let used = Vec::from_iter(used);
    let point = |&at: &u16| coarse.aabb.min + coarse.vertices[usize::from(at)].as_vec3() * scale;
    let renumbered = |corners: &[u16]| {
        let place = |at| used.partition_point(|own| own < at);
        Vec::from_iter(corners.iter().rev().map(place))
    };
    let mut heights = HeightNavigationMesh3d {
        polygons: Vec::new(),
        vertices: Vec::new(),
        triangles: Vec::new(),
    };
    for (_, own) in &polygons {
        heights.polygons.push(HeightPolygon {
            base_vertex_index: heights.vertices.len() as u32,
            vertex_count: own.vertex_count,
            base_triangle_index: heights.triangles.len() as u32,
            triangle_count: own.triangle_count,
        });
        let vertices = &detail.vertices[own.base_vertex_index as usize..];
        (heights.vertices).extend(&vertices[..own.vertex_count as usize]);
        let triangles = &detail.triangles[own.base_triangle_index as usize..];
        let triangles = triangles[..own.triangle_count as usize].iter();
        (heights.triangles).extend(triangles.map(|&[a, b, c]| [a, c, b]));
    }
    NavigationMesh3d {
        vertices: used.iter().map(point).collect(),
        polygon_type_indices: vec![0; polygons.len()],
        polygons: Vec::from_iter(polygons.iter().map(|own| renumbered(&own.0))),
        height_mesh: Some(heights),
    }
}
