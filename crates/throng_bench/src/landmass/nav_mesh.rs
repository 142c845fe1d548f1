//! The peer's navigation mesh, by the steps of Recast.

use crate::Result;
use bevy_landmass::{HeightPolygon, prelude::*};
use bevy_math::{DVec3, UVec3};
use bevy_throng::{
    nav::formats::{BakeSettings, LevelMesh},
    prelude::Terrain,
};
use rerecast::{
    AreaType, ConfigBuilder, DetailNavmesh, HeightfieldBuilder, PolygonNavmesh, TriMesh,
};

/// For an agent that is as wide as a cell.
pub(super) fn build(meshes: &[LevelMesh], settings: BakeSettings) -> Result<ValidNavigationMesh3d> {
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
    let contours = floors.build_contours(config.max_simplification_error, 0, config.contour_flags);
    let coarse = contours.into_polygon_mesh(config.max_vertices_per_polygon)?;
    let (spacing, error) = (config.detail_sample_dist, config.detail_sample_max_error);
    let detail = DetailNavmesh::new(&coarse, &floors, spacing, error)?;
    Ok(convert(&coarse, detail).validate()?)
}

fn convert(coarse: &PolygonNavmesh, detail: DetailNavmesh) -> NavigationMesh3d {
    let scale = bevy_math::vec3(coarse.cell_size, coarse.cell_height, coarse.cell_size);
    let corners = |padded: &[u16]| {
        let used = padded.iter().filter(|&&at| at != PolygonNavmesh::NO_INDEX);
        Vec::from_iter(used.rev().map(|&at| usize::from(at)))
    };
    let polygons = coarse
        .polygons
        .chunks(coarse.max_vertices_per_polygon.into());
    let polygons = Vec::from_iter(polygons.take(detail.meshes.len()).map(corners));
    let heights = detail.meshes.iter().map(|own| HeightPolygon {
        base_vertex_index: own.base_vertex_index,
        vertex_count: own.vertex_count,
        base_triangle_index: own.base_triangle_index,
        triangle_count: own.triangle_count,
    });
    NavigationMesh3d {
        vertices: Vec::from_iter(
            coarse
                .vertices
                .iter()
                .map(|at| coarse.aabb.min + at.as_vec3() * scale),
        ),
        polygon_type_indices: vec![0; polygons.len()],
        polygons,
        height_mesh: Some(HeightNavigationMesh3d {
            polygons: heights.collect(),
            vertices: detail.vertices,
            triangles: Vec::from_iter(detail.triangles.iter().map(|&[a, b, c]| [a, c, b])),
        }),
    }
}
