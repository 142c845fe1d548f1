//! Real frames: who is drawn, and where.

use std::{collections::BTreeMap, f32::consts::FRAC_PI_2};

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_throng::{pose::TopLevel, prelude::*};
use bevy_throng_render::*;

use crate::{game::two_floors, studio::Studio};

#[test]
#[ignore = "needs a Vulkan driver"]
fn agents_appear_at_their_cells_and_a_turned_zone_turns_its_crowd() {
    let mut studio = Studio::new();
    let villager = studio.villager();
    for cell in [
        Cell::new(2, 3),
        Cell::new(12, 5),
        Cell::new(7, 14).on_level(1),
    ] {
        studio.spawn(cell, villager);
    }
    studio.ticks(2);
    let upright = studio.picture();
    assert_eq!(upright.cells(), [(2, 3), (7, 14), (12, 5)]);

    // A quarter turn about the middle must give the same picture turned, bodies and all.
    let mut turned = Transform::IDENTITY;
    turned.rotate_around(vec3(8.0, 0.0, 8.0), Quat::from_rotation_y(FRAC_PI_2));
    studio.entity(studio.zone).insert(turned);
    let mut picture = studio.picture();
    assert_eq!(picture.cells(), [(3, 13), (5, 3), (14, 8)]);
    picture.0 = image::imageops::rotate90(&picture.0);
    assert!(picture.difference(&upright) < upright.covered().len() / 10);

    let mirrored = Transform::from_xyz(16.0, 0.0, 0.0).with_scale(vec3(-1.0, 1.0, 1.0));
    studio.entity(studio.zone).insert(mirrored);
    let picture = studio.picture();
    assert_eq!(picture.cells(), [(3, 5), (8, 14), (13, 3)]);
    assert!(
        picture.mean_color().distance(upright.mean_color()) < 5.0,
        "they are inside out"
    );

    studio
        .entity(studio.zone)
        .insert((Transform::from_scale(Vec3::splat(0.5)), TopLevel(0)));
    assert_eq!(studio.picture().cells(), [(1, 1), (6, 2)]);
    studio.entity(studio.zone).insert(Visibility::Hidden);
    assert_eq!(studio.picture().cells(), []);
    assert_eq!(studio.stats().instances_drawn(), 0);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn each_agent_has_its_own_looks_and_can_leave_the_crowd() {
    let mut studio = Studio::new();
    let villager = studio.villager();
    studio
        .app
        .world_mut()
        .resource_mut::<CrowdSettings>()
        .detail
        .full = 0.0;
    let agent = studio.spawn(
        Cell::new(4, 4),
        (villager, Tint(Color::srgb(1.0, 0.0, 0.0))),
    );
    studio.ticks(2);
    let red = studio.picture();
    assert!(red.mean_color().x > 3.0 * red.mean_color().z);

    studio
        .entity(agent)
        .insert((Tint(Color::srgb(0.0, 0.0, 1.0)), AgentScale(4.0)));
    let blue = studio.picture();
    assert!(blue.mean_color().z > 3.0 * blue.mean_color().x);
    assert!((13..20).contains(&(blue.covered().len() / red.covered().len())));

    studio
        .entity(agent)
        .remove::<(Tint, AgentScale)>()
        .insert(Disabled);
    assert_eq!(studio.picture().cells(), []);
    studio.entity(agent).remove::<Disabled>();
    assert_eq!(studio.picture().covered(), red.covered());
    studio.entity(agent).remove::<CharacterId>();
    assert_eq!(studio.picture().cells(), []);

    let beside = (
        Zone::new(two_floors(4)),
        Transform::from_xyz(10.0, 0.0, 0.0),
    );
    let other_zone = studio.app.world_mut().spawn(beside).id();
    studio.entity(agent).insert(villager);
    studio.order(move |orders| orders.teleport(agent, Target::InZone(other_zone, Cell::new(1, 2))));
    studio.ticks(3);
    assert_eq!(studio.picture().cells(), [(11, 2)]);
    studio.entity(other_zone).despawn();
    assert_eq!(studio.picture().cells(), []);

    studio.spawn(Cell::new(9, 9), villager);
    studio.ticks(2);
    assert_eq!(studio.picture().cells(), [(9, 9)]);
    studio
        .app
        .world_mut()
        .resource_mut::<Characters>()
        .remove(villager)
        .unwrap();
    assert_eq!(studio.picture().cells(), []);
}

/// Buffers grow, slots are reused, and a buffer that is mostly empty is packed.
#[test]
#[ignore = "needs a Vulkan driver"]
fn the_picture_follows_any_churn() {
    let mut studio = Studio::new();
    let characters = [studio.villager(), studio.villager()];
    let mut state = 1_u32;
    let mut random = move |below: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as usize % below
    };
    let mut alive = BTreeMap::new();
    for population in [20, 600, 30, 3000, 2900, 25, 40, 0, 10] {
        let mut agents: Vec<Entity> = alive.keys().copied().collect();
        for _ in 0..(agents.len() / 4).max(agents.len().saturating_sub(population)) {
            let agent = agents.swap_remove(random(agents.len()));
            alive.remove(&agent);
            studio.entity(agent).despawn();
        }
        for &agent in agents.iter().step_by(3) {
            studio.entity(agent).insert(characters[random(2)]);
        }
        while alive.len() < population {
            let (x, y) = (random(16) as u16, random(16) as u16);
            let agent = studio.spawn(Cell::new(x, y), characters[random(2)]);
            alive.insert(agent, (u32::from(x), u32::from(y)));
        }
        studio.ticks(2);
        let mut expected: Vec<_> = alive.values().copied().collect();
        expected.sort_unstable();
        expected.dedup();
        assert_eq!(studio.picture().cells(), expected, "at {population} agents");
        let stats = studio.stats();
        assert_eq!(
            [stats.agents, stats.instances_drawn()],
            [population as u32; 2]
        );
    }
}
