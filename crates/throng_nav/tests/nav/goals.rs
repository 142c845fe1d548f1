//! Failure reasons, sight and limits, on maps small enough to check by eye.

use crate::ascii;
use throng_nav::*;

#[test]
fn each_failure_has_its_own_reason_and_runs_no_search() {
    let grid = ascii("..#.\n..#.");
    let (mut searcher, mut route) = (Searcher::default(), Route::default());
    for (from, to, reason) in [
        ((0, 0), (3, 0), RouteError::Unreachable),
        ((0, 0), (2, 0), RouteError::GoalClosed),
        ((0, 0), (0, 2), RouteError::GoalOffMap),
        ((0, 0), (65535, 65535), RouteError::GoalOffMap),
        ((2, 0), (0, 0), RouteError::StartClosed),
        ((2, 0), (2, 0), RouteError::StartClosed),
        ((9, 0), (0, 0), RouteError::StartOffMap),
    ] {
        let query = RouteQuery::new(Cell::new(from.0, from.1), Cell::new(to.0, to.1));
        assert_eq!(searcher.find(&grid, &query, &mut route), Err(reason));
    }
    assert_eq!(searcher.stats().searched, 0);
}

#[test]
fn a_chasm_stops_feet_and_a_door_stops_sight() {
    let grid = ascii(".:.+.");
    let at = |x| Cell::new(x, 0);
    let walker = grid.view(MoveClass::WALKER).unwrap();
    assert!(grid.line_of_sight(at(0), at(2)) && !walker.connected(at(0), at(2)));
    assert!(!grid.line_of_sight(at(2), at(4)) && walker.connected(at(2), at(4)));
    assert!(grid.view(MoveClass::FLYER).unwrap().connected(at(0), at(4)));
}

#[test]
fn sight_passes_one_corner_and_not_between_two() {
    let (from, to) = (Cell::new(0, 0), Cell::new(1, 1));
    assert!(ascii(".#\n..").line_of_sight(from, to));
    assert!(!ascii(".#\n#.").line_of_sight(from, to));
}

#[test]
fn sizes_are_checked_before_a_grid_exists() {
    assert!(GridSize::new(8192, 8192, 2).is_ok());
    for (width, height, levels) in [(0, 1, 1), (16_385, 1, 1), (8192, 8192, 3), (u64::MAX, 2, 2)] {
        assert!(GridSize::new(width, height, levels).is_err());
    }
}

#[test]
fn removing_a_map_closes_the_portals_to_it() {
    let mut atlas = Atlas::default();
    let mut hall = ascii("..");
    let exit = Spot {
        map: MapId(1),
        cell: Cell::new(0, 0),
    };
    hall.open_portal(Cell::new(1, 0), exit).unwrap();
    atlas.insert(MapId(0), hall);
    atlas.insert(MapId(1), ascii("."));
    atlas.remove(MapId(1));
    assert_eq!(atlas.grid(MapId(0)).unwrap().portals().count(), 0);
}

#[test]
fn a_gap_that_is_too_narrow_fails_with_no_search() {
    let grid = ascii("...#...\n.......\n.......\n...#...");
    let (mut searcher, mut route) = (Searcher::default(), Route::default());
    let query = |side| {
        RouteQuery::new(Cell::new(0, 0), Cell::new(4, 0)).class(MoveClass::WALKER.with_side(side))
    };
    assert_eq!(
        searcher.find(&grid, &query(3), &mut route),
        Err(RouteError::Unreachable)
    );
    assert_eq!(searcher.stats().searched, 0);
    assert_eq!(searcher.find(&grid, &query(2), &mut route), Ok(()));
}

#[test]
fn a_straightened_route_keeps_to_the_line_and_bows_spread_a_crowd() {
    let grid = Grid::open(700, 300).unwrap();
    let (from, to) = (Cell::new(0, 10), Cell::new(600, 210));
    let cells = |bow| {
        let mut route = Route::default();
        Searcher::default()
            .find(&grid, &RouteQuery::new(from, to), &mut route)
            .unwrap();
        route.straighten(&grid, MoveClass::WALKER, from.into(), bow);
        Vec::from_iter(route.spots(from).map(|spot| spot.cell))
    };
    assert_eq!(cells(0).len(), 600);
    for cell in cells(0) {
        assert!(
            (f32::from(cell.y - 10) - f32::from(cell.x) / 3.0).abs() < 1.5,
            "{cell}"
        );
    }
    let lanes: std::collections::BTreeSet<_> =
        (i8::MIN..=i8::MAX).map(|bow| cells(bow)[300].y).collect();
    assert!(lanes.len() >= 12, "{lanes:?}");
}

#[test]
fn a_stored_goal_keeps_its_fields_and_its_need_of_sight() {
    let old = r#"{"cells":[{"x":1,"y":2,"level":0}],"range":3,"map":null,"or_closest":false}"#;
    let plain = Goal::cell(Cell::new(1, 2)).within(3);
    assert_eq!(serde_json::to_string(&plain).unwrap(), old);
    for goal in [plain.clone(), plain.in_sight()] {
        let text = serde_json::to_string(&goal).unwrap();
        assert_eq!(serde_json::from_str::<Goal>(&text).unwrap(), goal);
    }
    assert_eq!(serde_json::to_string(&MoveClass::FLYER).unwrap(), "2");
    assert!(serde_json::to_string(&MoveClass::FLYER.with_side(2)).is_err());
}
