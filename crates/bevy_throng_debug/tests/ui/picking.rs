use crate::game::Game;
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::pose::TopLevel;
use bevy_throng::{pose::cell_center, prelude::*};
use bevy_throng_debug::{AgentPicker, Tab, ZoneViews};

fn chest(cell: Cell) -> Vec3 {
    cell_center(cell, 2.0) + Vec3::Y * 0.6
}

fn turn_zone(game: &mut Game) {
    let (zone, middle) = (game.zone, vec3(16.0, 0.0, 16.0));
    let mut placement = Transform::from_xyz(2.0, -1.0, 3.0).with_scale(Vec3::splat(0.8));
    placement.rotate_around(middle, Quat::from_rotation_y(2.1));
    game.world().entity_mut(zone).insert(placement);
    game.settle();
}

#[test]
fn a_click_selects_the_agent_under_a_turned_zone_on_either_level() {
    let mut game = Game::new();
    let cells = [
        (12, 12, 0),
        (13, 12, 0),
        (12, 13, 0),
        (20, 18, 1),
        (21, 18, 1),
        (20, 18, 0),
    ];
    let cells = cells.map(|(x, y, level)| Cell::new(x, y).on_level(level));
    let agents = cells.map(|cell| game.spawn(cell, ()));
    game.ticks(3);
    turn_zone(&mut game);
    for (cell, agent) in cells.into_iter().zip(agents) {
        game.click(game.on_screen(chest(cell)));
        assert_eq!(game.ui().selected, Some(agent), "at {cell}");
    }
    assert_eq!(game.ui().tab, Tab::Inspector);
}

#[test]
fn the_cell_under_the_pointer_is_right_under_a_turned_zone() {
    let mut game = Game::new();
    turn_zone(&mut game);
    let zone = game.zone;
    let view = game.run(move |views: ZoneViews| views.get(zone).unwrap());
    for cell in [
        Cell::new(0, 0),
        Cell::new(31, 7),
        Cell::new(9, 22).on_level(1),
    ] {
        let near_its_corner = cell_center(cell, 2.0) + vec3(0.45, 0.0, -0.45);
        assert_eq!(
            view.cell_at(game.on_screen(near_its_corner), cell.level),
            Some(cell)
        );
    }
    assert_eq!(view.cell_at(game.on_screen(vec3(-0.5, 0.0, 4.0)), 0), None);
}

#[test]
fn agents_above_the_top_level_and_in_hidden_zones_are_not_picked() {
    let mut game = Game::new();
    let (zone, cell) = (game.zone, Cell::new(8, 8));
    let below = game.spawn(cell, ());
    game.spawn(cell.on_level(1), ());
    game.ticks(3);
    let picked =
        |game: &mut Game| game.run(|picker: AgentPicker| picker.within(egui::Rect::EVERYTHING));
    assert_eq!(picked(&mut game).len(), 2);
    game.world().entity_mut(zone).insert(TopLevel(0));
    assert_eq!(picked(&mut game), [below]);
    game.world().entity_mut(zone).insert(Visibility::Hidden);
    game.settle();
    assert_eq!(picked(&mut game), []);
}

#[test]
fn a_click_on_the_panel_does_not_reach_the_agent_behind_it() {
    let mut game = Game::new();
    let (zone, camera) = (game.zone, game.camera);
    game.world()
        .get_mut::<Transform>(camera)
        .unwrap()
        .translation
        .x -= 24.0;
    game.settle();
    let on_panel = game.find("mean ms");
    let cell =
        game.run(move |views: ZoneViews| views.get(zone).unwrap().cell_at(on_panel, 0).unwrap());
    let agent = game.spawn(cell, ());
    game.ticks(3);
    assert_eq!(
        game.run(move |picker: AgentPicker| picker.at(on_panel, |_| true)),
        Some(agent)
    );
    game.click(on_panel);
    assert_eq!(game.ui().selected, None);
}

#[test]
fn a_flat_game_is_picked_through_its_2d_camera() {
    let mut game = Game::new();
    let (camera, cell) = (game.camera, Cell::new(5, 9));
    let eye = Transform::from_xyz(16.0, -16.0, 0.0).with_scale(vec3(0.05, 0.05, 1.0));
    game.world().get_mut::<Camera>(camera).unwrap().is_active = false;
    game.camera = game.world().spawn((Camera2d, eye)).id();
    let agent = game.spawn(cell, ());
    game.ticks(3);
    let (zone, at) = (game.zone, game.on_screen(vec3(5.5, -9.5, 0.0)));
    assert_eq!(
        game.run(move |picker: AgentPicker| picker.at(at, |_| true)),
        Some(agent)
    );
    assert_eq!(
        game.run(move |views: ZoneViews| views.get(zone).unwrap().cell_at(at, 0)),
        Some(cell)
    );
}

#[test]
fn the_camera_follows_the_selected_agent() {
    let mut game = Game::new();
    let agent = game.spawn(Cell::new(3, 4), ());
    game.ticks(2);
    turn_zone(&mut game);
    game.ui().inspect(agent);
    game.settle();
    game.press("Follow");
    game.order(|orders| orders.go_to(agent, Cell::new(25, 4)))
        .unwrap();
    game.ticks(20);
    let feet = game.world().get::<Pose>(agent).unwrap().translation();
    assert!(feet.x > 6.0);
    assert!(game.on_screen(feet).distance(egui::pos2(640.0, 360.0)) < 1.0);
}

#[test]
fn only_what_is_under_the_pointer_is_picked_on_a_map_that_reaches_behind_the_camera() {
    let mut game = Game::new();
    let (zone, camera, middle) = (game.zone, game.camera, vec3(200.0, 0.0, 200.0));
    let wide = Grid::open(400, 400).unwrap();
    game.order(|orders| orders.edit(zone, MapEdit::Replace(wide.into())));
    game.ticks(2);
    let eye = middle + Quat::from_euler(EulerRot::YXZ, 0.45, -0.8, 0.0) * Vec3::Z * 34.0;
    game.world()
        .entity_mut(camera)
        .insert(Transform::from_translation(eye).looking_at(middle, Vec3::Y));
    let near = Area::around(Cell::new(200, 200), 12);
    let all = Area::new(Cell::new(0, 0), Cell::new(399, 399)).cells();
    for cell in all.filter(|&cell| cell.x % 4 == 0 && cell.y % 4 == 0 && !near.contains(cell)) {
        game.spawn(cell, ());
    }
    let giant = Agent::at(Cell::new(204, 204)).side(3);
    let giant = game.world().spawn((giant, Pose::default())).id();
    game.ticks(3);
    let mut picked = |x, y| {
        let at = game.on_screen(cell_center(Cell::new(x, y), 0.0));
        game.run(move |picker: AgentPicker| picker.at(at, |_| true))
    };
    for (x, y) in [(200, 200), (195, 197), (192, 205), (207, 194), (199, 208)] {
        assert_eq!(picked(x, y), None, "at {x}, {y}");
    }
    assert_eq!([picked(206, 205), picked(204, 205)], [Some(giant); 2]);
}
