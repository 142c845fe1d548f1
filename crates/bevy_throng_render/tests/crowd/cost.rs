//! Real frames: what a crowd costs, by count.

use bevy::{diagnostic::DiagnosticsStore, prelude::*};
use bevy_throng::{pose::PoseFocus, prelude::*};
use bevy_throng_render::*;

use crate::{game::two_floors, studio::*};

fn fill(studio: &mut Studio, character: CharacterId, count: u16) -> Vec<Entity> {
    let agents = (0..count)
        .map(|n| studio.spawn(Cell::new(n % 100, n / 100), character))
        .collect();
    studio.ticks(2);
    studio.settle();
    agents
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn draw_calls_are_fixed_and_uploads_follow_activity() {
    let mut studio = Studio::new();
    studio.zone = studio
        .app
        .world_mut()
        .spawn(Zone::new(two_floors(100)))
        .id();
    studio.look(vec3(50.0, 0.0, 50.0), Vec3::Y, 100.0);
    let villager = studio.villager();
    fill(&mut studio, villager, 10);
    let diagnostics = studio.app.world().resource::<DiagnosticsStore>();
    assert_eq!(
        diagnostics.get(&CrowdStats::DRAW_CALLS).unwrap().value(),
        Some(4.0)
    );
    let agents = fill(&mut studio, villager, 9000);
    assert_eq!(
        (studio.stats().draw_calls, studio.stats().instances_drawn()),
        (4, 9010)
    );

    studio.look(vec3(49.0, 0.0, 49.0), Vec3::Y, 102.0);
    for _ in 0..5 {
        studio.ticks(1);
        assert_eq!(
            studio.stats().bytes_uploaded,
            0,
            "a standing crowd under a moving camera"
        );
    }
    // Few enough to be looked up, and then enough to be swept.
    for walkers in [25, 4000] {
        studio.order(|orders| {
            for (n, &agent) in (0..).zip(&agents[..walkers]) {
                orders
                    .go_to(agent, Cell::new(n % 100, n / 100 + 20))
                    .unwrap();
            }
        });
        studio.ticks(5);
        assert_eq!(studio.stats().bytes_uploaded, 40 * walkers as u64);
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn agents_out_of_view_are_culled_and_small_ones_are_cheaper() {
    let mut studio = Studio::new();
    studio.zone = studio
        .app
        .world_mut()
        .spawn(Zone::new(two_floors(100)))
        .id();
    let villager = studio.villager();
    fill(&mut studio, villager, 10_000);
    let middle = vec3(50.0, 0.0, 50.0);
    for (level, cells) in [2, 8, 30, 80].into_iter().enumerate() {
        studio.look(middle, Vec3::Y, cells as f32);
        let covered = studio.picture().covered().len() as f32 / (SIDE * SIDE) as f32;
        assert!(
            (0.05..0.3).contains(&covered),
            "level {level} covers {covered} of the picture"
        );
        let stats = studio.stats();
        assert_eq!(stats.drawn_by_detail[level], stats.instances_drawn());
        assert!(
            (cells * cells..=(cells + 2) * (cells + 2)).contains(&stats.instances_drawn()),
            "{stats:?}"
        );

        let focus = *studio.entity(studio.zone).get::<PoseFocus>().unwrap();
        let half = Vec2::splat(cells as f32 / 2.0);
        assert!(
            focus.min.distance(middle.xz() - half) < 0.01
                && focus.max.distance(middle.xz() + half) < 0.01
        );
    }
    let along_the_ground = Transform::from_xyz(50.0, 1.5, 0.0).looking_at(middle, Vec3::Y);
    studio
        .entity(studio.camera)
        .insert((along_the_ground, Projection::default()));
    studio.settle();
    let [full, medium, coarse, specks] = studio.stats().drawn_by_detail;
    assert!(
        0 < full && full < medium && medium < coarse && coarse < specks,
        "{:?}",
        studio.stats()
    );
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_transform_goes_on_moving_out_of_view() {
    let mut studio = Studio::new();
    let map = Zone::new(two_floors(100));
    studio.zone = studio.app.world_mut().spawn(map).id();
    studio.look(vec3(2.0, 0.0, 2.0), Vec3::Y, 4.0);
    let looks = (studio.villager(), PoseTransform::Upright);
    let walker = studio.spawn(Cell::new(80, 80), looks);
    studio.settle();
    studio.order(|orders| orders.start(walker, GoTo::new(Cell::new(99, 80))).unwrap());
    studio.ticks(20);
    let walker = studio.entity(walker);
    let shown = walker.get::<Transform>().unwrap().translation.x;
    let cell = walker.get::<Position>().unwrap().cell();
    assert!(cell.x > 82 && cell.x < 99, "{cell}");
    assert!((shown - f32::from(cell.x)).abs() < 2.0, "{shown} at {cell}");
}
