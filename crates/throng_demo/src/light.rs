//! The sun, the sky and the lamps.

use crate::{FrameSystems, Options, camera::Rig, stage::Stage};
use bevy::{
    light::{CascadeShadowConfig, CascadeShadowConfigBuilder},
    prelude::*,
    render::renderer::RenderAdapterInfo,
};
use bevy_throng::pose::Pose;
use std::f32::consts::TAU;
use throng_scenes::{Colony, Rules, Village};

/// From further away a shadow would be smaller than a texel of its map, and lamps too many.
const DETAIL_DISTANCE: f32 = 220.0;
const LAMP_LUMENS: f32 = 160_000.0;

/// Whether shadows are cast and edges smoothed.
#[derive(Resource)]
pub(crate) struct Quality {
    pub(crate) is_fine: bool,
}

/// A light that burns when it is dark.
#[derive(Component)]
#[require(PointLight { color: Color::srgb(1.0, 0.72, 0.4), intensity: LAMP_LUMENS, range: 8.0, ..default() })]
#[require(Visibility::Hidden)]
pub(crate) struct Lamp;

/// The light above the hero.
#[derive(Component)]
struct Torch;

#[derive(Clone, Copy)]
struct Mood {
    sun: Color,
    illuminance: f32,
    sky: Color,
    ambient: f32,
    haze: Color,
}

const DAY: Mood = Mood {
    sun: Color::srgb(1.0, 0.95, 0.84),
    illuminance: 2900.0,
    sky: Color::srgb(0.8, 0.88, 1.0),
    ambient: 560.0,
    haze: Color::srgb(0.66, 0.78, 0.86),
};
const DUSK: Mood = Mood {
    sun: Color::srgb(1.0, 0.66, 0.42),
    illuminance: 2100.0,
    sky: Color::srgb(0.76, 0.72, 0.95),
    ambient: 400.0,
    haze: Color::srgb(0.62, 0.45, 0.45),
};
const NIGHT: Mood = Mood {
    sun: Color::srgb(0.55, 0.66, 1.0),
    illuminance: 900.0,
    sky: Color::srgb(0.5, 0.58, 1.0),
    ambient: 330.0,
    haze: Color::srgb(0.05, 0.07, 0.15),
};
const UNDERGROUND: Mood = Mood {
    sun: Color::srgb(0.82, 0.84, 1.0),
    illuminance: 1900.0,
    sky: Color::srgb(0.82, 0.8, 1.0),
    ambient: 520.0,
    haze: Color::srgb(0.03, 0.03, 0.05),
};
/// The village's light, by the hour.
const DAYLIGHT: [(f32, Mood); 8] = [
    (0.0, NIGHT),
    (4.0, NIGHT),
    (5.5, DUSK),
    (7.0, DAY),
    (16.5, DAY),
    (19.0, DUSK),
    (21.0, NIGHT),
    (24.0, NIGHT),
];

impl Mood {
    fn at(hour: f32) -> Self {
        let next = DAYLIGHT
            .iter()
            .position(|&(start, _)| start > hour)
            .unwrap_or(1);
        let [(start, from), (end, to)] = [DAYLIGHT[next - 1], DAYLIGHT[next]];
        let share = (hour - start) / (end - start);
        Self {
            sun: from.sun.mix(&to.sun, share),
            illuminance: from.illuminance.lerp(to.illuminance, share),
            sky: from.sky.mix(&to.sky, share),
            ambient: from.ambient.lerp(to.ambient, share),
            haze: from.haze.mix(&to.haze, share),
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (shine, carry_torch).after(FrameSystems::Scenery));
}

fn spawn(mut commands: Commands, adapter: Res<RenderAdapterInfo>, options: Res<Options>) {
    // Bevy does not export the type of `device_type`.
    let is_software = format!("{:?}", adapter.device_type) == "Cpu";
    commands.insert_resource(Quality {
        is_fine: !is_software || options.screenshot.is_some(),
    });
    commands.spawn(DirectionalLight::default());
    let glow = PointLight {
        color: Color::srgb(1.0, 0.86, 0.66),
        intensity: 4.0 * LAMP_LUMENS,
        range: 14.0,
        ..default()
    };
    commands.spawn((Torch, glow));
}

fn shine(
    (rig, quality): (Res<Rig>, Res<Quality>),
    (village, colony, stage): (Option<Res<Village>>, Option<Res<Colony>>, Res<Stage>),
    sun: Single<(
        &mut DirectionalLight,
        &mut Transform,
        &mut CascadeShadowConfig,
    )>,
    mut smoothing: Single<&mut Msaa, With<Camera>>,
    mut lamps: Query<&mut Visibility, With<Lamp>>,
    (mut ambient, mut background): (ResMut<GlobalAmbientLight>, ResMut<ClearColor>),
) {
    let hour = village.map(|village| village.hour());
    let hour = hour.or(colony.map(|colony| colony.hour())).unwrap_or(12.0);
    let hour = if stage.rules == Some(Rules::Siege) {
        14.0
    } else {
        hour
    };
    let mood = if stage.rules == Some(Rules::Dungeon) {
        UNDERGROUND
    } else {
        Mood::at(hour)
    };
    let is_near = rig.distance < DETAIL_DISTANCE;
    let (mut light, mut transform, mut cascades) = sun.into_inner();
    (light.color, light.illuminance) = (mood.sun, mood.illuminance);
    light.shadow_maps_enabled = quality.is_fine && is_near;
    // One light is sun and moon: it circles once a day, and is lowest at six.
    let turn = (hour - 12.0) / 24.0 * TAU;
    transform.rotation = Quat::from_euler(
        EulerRot::YXZ,
        -0.7 - turn,
        -0.7 - 0.2 * (2.0 * turn).cos(),
        0.0,
    );
    let distance = rig.distance.max(1.0);
    let (minimum_distance, maximum_distance) = (distance * 0.45, distance * 1.9);
    *cascades = CascadeShadowConfigBuilder {
        num_cascades: 1,
        minimum_distance,
        maximum_distance,
        ..default()
    }
    .build();
    (ambient.color, ambient.brightness, background.0) = (mood.sky, mood.ambient, mood.haze);
    smoothing.set_if_neq(if quality.is_fine {
        Msaa::Sample4
    } else {
        Msaa::Off
    });
    let are_lit = is_near && mood.illuminance <= DUSK.illuminance;
    for mut lamp in &mut lamps {
        lamp.set_if_neq(if are_lit {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
}

fn carry_torch(
    stage: Res<Stage>,
    poses: Query<&Pose>,
    zones: Query<&Transform, Without<Torch>>,
    torch: Single<(&mut Transform, &mut Visibility), With<Torch>>,
) {
    let (mut transform, mut visibility) = torch.into_inner();
    let hero = stage
        .hero
        .filter(|&hero| stage.star == Some(hero))
        .and_then(|hero| poses.get(hero).ok());
    let held = hero.zip(stage.zone.and_then(|zone| zones.get(zone).ok()));
    if let Some((pose, zone)) = held {
        transform.translation = zone.transform_point(pose.translation() + Vec3::Y * 4.5);
    }
    visibility.set_if_neq(if held.is_some() {
        Visibility::Visible
    } else {
        Visibility::Hidden
    });
}
