//! The sun, the sky and the haze.

use crate::{FrameSystems, Options, camera::Rig};
use bevy::{
    light::{CascadeShadowConfig, CascadeShadowConfigBuilder},
    prelude::*,
    render::renderer::RenderAdapterInfo,
};

/// Beyond this camera distance a shadow would be smaller than a texel of its map.
const SHADOW_DISTANCE: f32 = 220.0;

/// Whether shadows are cast and edges smoothed.
#[derive(Resource)]
pub(crate) struct Quality {
    pub(crate) is_fine: bool,
}

/// One mood of the light.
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
    ambient: 520.0,
    haze: Color::srgb(0.66, 0.78, 0.86),
};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, shine.in_set(FrameSystems::Scenery));
}

fn spawn(mut commands: Commands, adapter: Res<RenderAdapterInfo>, options: Res<Options>) {
    // Bevy does not export the type of `device_type`.
    let is_software = format!("{:?}", adapter.device_type) == "Cpu";
    commands.insert_resource(Quality {
        is_fine: !is_software || options.screenshot.is_some(),
    });
    commands.spawn(DirectionalLight::default());
}

fn shine(
    (rig, quality): (Res<Rig>, Res<Quality>),
    sun: Single<(
        &mut DirectionalLight,
        &mut Transform,
        &mut CascadeShadowConfig,
    )>,
    mut smoothing: Single<&mut Msaa, With<Camera>>,
    (mut ambient, mut background): (ResMut<GlobalAmbientLight>, ResMut<ClearColor>),
) {
    let (mood, bearing) = (DAY, -0.7);
    let (mut light, mut transform, mut cascades) = sun.into_inner();
    (light.color, light.illuminance) = (mood.sun, mood.illuminance);
    light.shadow_maps_enabled = quality.is_fine && rig.distance < SHADOW_DISTANCE;
    transform.rotation = Quat::from_euler(EulerRot::YXZ, bearing, -0.9, 0.0);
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
}
