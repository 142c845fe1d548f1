use crate::game::Game;
use bevy::prelude::*;
use bevy_egui::egui::{Color32, Rect, Shape};
use bevy_throng::{
    movement::{DangerMap, Fields},
    pose::cell_center,
    prelude::*,
};
use bevy_throng_debug::{Overlay, Tab};

/// The colour that is laid over a cell. The camera looks along Z, so rows do not overlap on screen.
pub fn shade(game: &Game, cell: Cell) -> Option<Color32> {
    let at = game.on_screen(cell_center(cell, 2.0));
    let meshes = game.shapes().iter().filter_map(|shape| {
        if let Shape::Mesh(mesh) = shape {
            Some(mesh)
        } else {
            None
        }
    });
    let mut quads = meshes.flat_map(|mesh| mesh.vertices.chunks(4));
    let covers = |quad: &&[_]| {
        Rect::from_points(&Vec::from_iter(
            quad.iter()
                .map(|it: &bevy_egui::egui::epaint::Vertex| it.pos),
        ))
        .contains(at)
    };
    quads.find(covers).map(|quad| quad[0].color)
}

/// Whether a line passes through a point of zone space.
pub fn has_corner_at(game: &Game, point: Vec3) -> bool {
    let at = game.on_screen(point);
    game.shapes().iter().any(|shape| matches!(shape, Shape::Path(path) if path.points.iter().any(|point| point.distance(at) < 0.1)))
}

pub fn show_only(game: &mut Game, overlay: Overlay) {
    game.ui().overlays.clear();
    game.open(Tab::Overlays);
    game.press(overlay.name());
}

#[test]
fn regions_and_costs_colour_the_ground() {
    let mut game = Game::new();
    let (zone, wall) = (game.zone, Area::new(Cell::new(16, 0), Cell::new(16, 31)));
    game.order(|orders| orders.edit(zone, MapEdit::Fill(wall, Terrain::WALL)));
    game.order(|orders| orders.edit(zone, MapEdit::Set(Cell::new(12, 20), Terrain::MUD)));
    game.ticks(2);
    let cells = [
        Cell::new(12, 8),
        Cell::new(12, 20),
        Cell::new(16, 8),
        Cell::new(20, 8),
    ];

    show_only(&mut game, Overlay::Regions);
    let [west, mud, wall, east] = cells.map(|cell| shade(&game, cell));
    assert!(west.is_some() && west == mud && wall.is_none() && east.is_some() && east != west);

    show_only(&mut game, Overlay::Costs);
    let [west, mud, wall, _] = cells.map(|cell| shade(&game, cell));
    assert!(west.is_none() && mud.is_some() && wall.is_some() && mud != wall);
}

#[test]
fn a_walker_shows_its_route_its_model_cell_and_its_trail() {
    let mut game = Game::new();
    let (agent, goal) = (game.spawn(Cell::new(10, 10), ()), Cell::new(10, 30));
    game.ticks(2);
    game.order(|orders| orders.go_to(agent, goal)).unwrap();
    show_only(&mut game, Overlay::Traffic);
    game.ticks(20);
    assert!(shade(&game, Cell::new(10, 13)).is_some());
    assert!(shade(&game, Cell::new(10, 25)).is_none());
    assert!(!has_corner_at(&game, cell_center(goal, 2.0)));

    show_only(&mut game, Overlay::Routes);
    assert!(has_corner_at(&game, cell_center(goal, 2.0)));

    show_only(&mut game, Overlay::ModelCells);
    let cell = game.world().get::<Position>(agent).unwrap().cell();
    assert!(has_corner_at(
        &game,
        vec3(cell.x.into(), 0.0, cell.y.into())
    ));
}

#[test]
fn congestion_and_the_inspector_show_who_waits_for_whom() {
    let mut game = Game::new();
    let (zone, [from, to]) = (game.zone, [Cell::new(12, 12), Cell::new(13, 12)]);
    let walker = game.spawn(from, Solid::default());
    game.spawn(to, (Solid::holding_ground(), Name::new("Guard")));
    game.order(|orders| orders.go_to(walker, Target::InZone(zone, to)))
        .unwrap();
    show_only(&mut game, Overlay::Congestion);
    game.ticks(10);
    assert!(shade(&game, from).is_some() && shade(&game, to).is_none());
    game.ui().inspect(walker);
    game.ticks(2);
    game.press("Guard #1");
    assert_ne!(game.ui().selected, Some(walker));
}

#[test]
fn lanes_danger_and_fields_are_drawn_and_the_inspector_names_a_detour() {
    let mut game = Game::new();
    let (zone, fire, goal) = (game.zone, Cell::new(16, 12), Cell::new(28, 12));
    let walker = game.spawn(Cell::new(10, 12), Solid::default());
    game.order(|orders| {
        orders.set_danger(zone, DangerMap::even(Area::around(fire, 3), 100));
        orders.go_to(walker, Target::InZone(zone, goal)).unwrap();
    });
    show_only(&mut game, Overlay::Danger);
    game.ticks(2);
    assert!(shade(&game, fire).is_some() && shade(&game, Cell::new(21, 12)).is_none());
    show_only(&mut game, Overlay::Lanes);
    game.ticks(1);
    let row = |y| (12..22).any(|x| shade(&game, Cell::new(x, y)).is_some());
    assert!(shade(&game, fire).is_none() && (row(8) || row(16)));
    game.ui().inspect(walker);
    game.ticks(2);
    game.assert_shows("round danger at");

    show_only(&mut game, Overlay::Field);
    assert!(shade(&game, fire).is_none());
    let ask = move |mut fields: Fields| fields.get(zone, goal, MoveClass::WALKER).is_ok();
    assert!(game.run(ask));
    game.ticks(2);
    assert_ne!(shade(&game, fire), shade(&game, Cell::new(21, 12)));
}
