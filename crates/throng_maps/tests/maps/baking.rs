//! What triangles become, case by case.

use throng_maps::*;
use throng_nav::*;

/// A level square whose top is at 0.
pub fn ground(side: f64) -> LevelMesh {
    LevelMesh::cuboid([0.0, -1.0, 0.0], [side, 0.0, side])
}

/// Climbs from 0 along +X, between two rows.
pub fn ramp([x, end]: [f64; 2], [z, far]: [f64; 2], top: f64) -> LevelMesh {
    let corners = vec![[x, 0.0, z], [x, 0.0, far], [end, top, far], [end, top, z]];
    LevelMesh::new(corners, vec![[0, 1, 2], [0, 2, 3]])
}

pub fn metre_cells() -> BakeSettings {
    BakeSettings {
        cell_size: 1.0,
        step: 0.5,
        ..BakeSettings::default()
    }
}

fn bake_with(settings: BakeSettings, meshes: impl IntoIterator<Item = LevelMesh>) -> Grid {
    Baker::new(settings, (0..).zip(meshes)).unwrap().into_grid()
}

fn bake(meshes: impl IntoIterator<Item = LevelMesh>) -> Grid {
    bake_with(metre_cells(), meshes)
}

#[track_caller]
fn cell(grid: &Grid, point: [f64; 3]) -> Cell {
    grid.heights().unwrap().cell_at_world(point).unwrap()
}

/// The points of the world that a route passes.
fn way(grid: &Grid, from: [f64; 3], to: [f64; 3]) -> Option<Vec<[f64; 3]>> {
    let heights = grid.heights().unwrap();
    let (from, to) = (heights.cell_at_world(from)?, heights.cell_at_world(to)?);
    let (query, mut route) = (RouteQuery::new(from, to), Route::default());
    Searcher::default().find(grid, &query, &mut route).ok()?;
    Some((route.spots(from).map(|at| heights.world_point(at.cell))).collect())
}

/// A ramp leads up to a deck, 4 over the ground.
fn bridge() -> [LevelMesh; 3] {
    let deck = LevelMesh::cuboid([10.0, 3.7, 8.0], [18.0, 4.0, 12.0]);
    [ground(20.0), ramp([2.0, 10.0], [8.0, 12.0], 4.0), deck]
}

#[test]
fn a_bridge_is_walked_on_and_under_and_reached_by_its_ramp() {
    let grid = bake(bridge());
    let (under, on) = ([15.5, 0.0, 9.5], [15.5, 4.0, 9.5]);
    assert_eq!([under, on].map(|at| cell(&grid, at).level), [0, 1]);
    assert_eq!(
        way(&grid, [15.5, 0.0, 2.5], [15.5, 0.0, 17.5])
            .unwrap()
            .len(),
        15
    );
    let up = way(&grid, under, on).unwrap();
    assert!(up.iter().any(|at| at[0] < 4.0) && up.last() == Some(&on));
    assert!(
        up.windows(2)
            .all(|pair| (pair[0][1] - pair[1][1]).abs() < 0.8)
    );
}

#[test]
fn each_setting_decides_at_its_limit() {
    let (near, far) = (|y| [0.5, y, 5.5], |y| [9.5, y, 5.5]);
    let with = |more, y| way(&bake([ground(10.0), more]), near(0.0), far(y)).is_some();
    let step = |top| with(LevelMesh::cuboid([5.0, 0.0, 0.0], [10.0, top, 10.0]), top);
    assert_eq!([0.5, 0.55].map(step), [true, false]);
    let beam = |room| with(LevelMesh::cuboid([5.0, room, 0.0], [5.2, 3.0, 10.0]), 0.0);
    assert_eq!([2.0, 1.95].map(beam), [true, false]);
    let slope = |top| with(ramp([2.0, 10.0], [0.0, 10.0], top), top);
    assert_eq!([7.9, 8.2].map(slope), [true, false]);
}

#[test]
fn a_wall_of_no_thickness_stops_routes_wherever_it_stands_in_its_cell() {
    for tenth in 0..10 {
        let x = 5.0 + f64::from(tenth) / 10.0;
        let grid = bake([
            ground(10.0),
            LevelMesh::cuboid([x, 0.0, 0.0], [x, 3.0, 10.0]),
        ]);
        assert_eq!(way(&grid, [0.5, 0.0, 5.5], [9.5, 0.0, 5.5]), None, "{x}");
    }
}

#[test]
fn a_door_two_cells_wide_is_open_wherever_it_stands() {
    for tenth in 0..10 {
        let z = 4.0 + f64::from(tenth) / 10.0;
        let wall = |from, to| LevelMesh::cuboid([4.8, 0.0, from], [5.3, 3.0, to]);
        let grid = bake([ground(10.0), wall(0.0, z), wall(z + 2.0, 10.0)]);
        assert!(
            way(&grid, [0.5, 0.0, 0.5], [9.5, 0.0, 0.5]).is_some(),
            "{z}"
        );
    }
}

#[test]
fn a_ledge_is_dropped_from_and_never_climbed() {
    let meshes = [
        ground(12.0),
        LevelMesh::cuboid([6.0, 0.0, 0.0], [12.0, 1.8, 12.0]),
    ];
    let (top, foot) = ([9.5, 1.8, 5.5], [1.5, 0.0, 5.5]);
    for (drop, can_drop) in [(0.0, false), (1.5, false), (2.0, true)] {
        let grid = bake_with(
            BakeSettings {
                drop,
                ..metre_cells()
            },
            meshes.clone(),
        );
        assert_eq!(way(&grid, top, foot).is_some(), can_drop);
        assert_eq!(way(&grid, foot, top), None);
    }
}

#[test]
fn a_slope_costs_its_length_and_a_mesh_gives_its_terrain() {
    let road = LevelMesh::cuboid([0.0, 0.0, 0.0], [2.0, 0.02, 10.0]).with_terrain(Terrain::ROAD);
    let grid = bake([ground(10.0), road, ramp([6.0, 10.0], [0.0, 10.0], 3.0)]);
    let cells = [[0.5, 0.1, 5.5], [4.5, 0.0, 5.5], [8.5, 2.0, 5.5]].map(|at| cell(&grid, at));
    assert_eq!(grid.terrain(cells[0]), Some(Terrain::ROAD));
    let [road, level, slope] = cells.map(|at| grid.ground_cost(MoveClass::WALKER, at).0);
    assert!(road < level && level == 10 && (12..=13).contains(&slope));
}

#[test]
fn hills_and_floors_block_sight() {
    let ridge = |top: f64| {
        let height = |x, _| (top * (1.0 - (f64::from(x) - 10.0).abs() / 6.0)).max(0.0);
        bake([LevelMesh::height_map([21, 5], 1.0, height)])
    };
    let sees = |grid: Grid, x| grid.line_of_sight(Cell::new(0, 2), Cell::new(x, 2));
    assert!(sees(ridge(1.0), 20) && !sees(ridge(3.0), 20) && sees(ridge(3.0), 10));

    let grid = bake(bridge());
    let sees = |point| grid.line_of_sight(cell(&grid, [14.5, 4.0, 11.5]), cell(&grid, point));
    assert!(sees([14.5, 0.0, 19.5]) && !sees([14.5, 0.0, 11.5]) && !sees([16.5, 0.0, 9.5]));
}

#[test]
fn a_level_far_from_the_origin_bakes_to_the_same_cells() {
    let far = [4e8, -3e6, -7e8];
    let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], far];
    let (here, there) = (
        bake(bridge()),
        bake(bridge().map(|mesh| mesh.transformed(axes))),
    );
    assert_eq!(here.terrains(), there.terrains());
    for at in (here.size().cells()).filter(|&at| here.is_open(MoveClass::WALKER, at)) {
        let [near, moved] = [&here, &there].map(|grid| grid.heights().unwrap().world_point(at));
        assert!((0..3).all(|axis| (moved[axis] - near[axis] - far[axis]).abs() < 0.01));
        assert_eq!((cell(&here, near), cell(&there, moved)), (at, at));
    }
}

#[test]
fn bad_meshes_and_settings_are_refused_with_the_cause() {
    let refusal = |settings, mesh| Baker::new(settings, [(0, mesh)]).err().unwrap().to_string();
    let with_corner = |x| {
        let mut mesh = ground(4.0);
        (mesh.positions[0][0], mesh.names) = (x, vec!["Yard".into()]);
        mesh
    };
    let face = |corners| LevelMesh::new(ramp([0.0, 9.0], [0.0, 9.0], 0.0).positions, vec![corners]);
    for (mesh, cause) in [
        (LevelMesh::default(), "no faces"),
        (
            with_corner(f64::NAN),
            "`Yard` has a vertex that is not a finite number",
        ),
        (
            with_corner(-1e7),
            "Set a larger cell size, or leave out the mesh `Yard`",
        ),
        (face([0, 1, 9]), "a vertex that it lacks"),
        (face([0, 2, 1]), "faces must point up"),
    ] {
        let refusal = refusal(metre_cells(), mesh);
        assert!(refusal.contains(cause), "{refusal}");
    }
    for cell_size in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let settings = BakeSettings {
            cell_size,
            ..metre_cells()
        };
        assert!(refusal(settings, ground(4.0)).starts_with("`cell_size` is"));
    }

    let mut baker = Baker::new(metre_cells(), (0..).zip(bridge())).unwrap();
    assert!(
        baker
            .update([(1, None), (2, Some(with_corner(f64::NAN)))])
            .is_err()
    );
    assert!(baker.grid().heights() == bake(bridge()).heights());
}

#[test]
fn a_moved_house_changes_only_the_cells_about_it() {
    let house = |x| LevelMesh::cuboid([x, 0.0, 50.0], [x + 6.0, 5.0, 56.0]);
    let mut baker = Baker::new(metre_cells(), [(0, ground(120.0)), (1, house(20.0))]).unwrap();
    let Ok(Rebaked::Patch(patch)) = baker.update([(1, Some(house(90.0)))]) else {
        panic!("the house is within the level");
    };
    assert!(
        (72..300).contains(&patch.cells.len()),
        "{}",
        patch.cells.len()
    );
    let Ok(Rebaked::Whole { grid, .. }) = baker.update([(1, Some(house(130.0)))]) else {
        panic!("the house is beyond the level");
    };
    assert_eq!(grid.size().width(), 136);
}
