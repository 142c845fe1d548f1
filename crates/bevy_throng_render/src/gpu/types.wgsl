#define_import_path bevy_throng::types

// `Instance` in instance.rs, with its small fields packed into words.
struct Instance {
    x: f32,
    y: f32,
    z: f32,
    since: f32,
    yaw_level: u32,
    zone_scale: u32,
    phase_rate: u32,
    faded_phase_clips: u32,
    tint_speed: u32,
}

struct Zone {
    // Holds rows, so a point is multiplied from the left.
    world_from_zone: mat3x4<f32>,
    shown_levels: u32,
    largest_scale: f32,
    handedness: f32,
}

// Frame numbers whose fractions blend toward the next frame.
struct Frames {
    playing: f32,
    faded: f32,
    // From 0, all `faded`, to 1, all `playing`.
    fade: f32,
    // `playing`, one rendered frame ago.
    previous: f32,
}

struct Crowd {
    origin: vec3<f32>,
    vertices: u32,
    step: vec3<f32>,
    texture_width_bits: u32,
    speck_plain: vec3<f32>,
    height: f32,
    speck_tinted: vec3<f32>,
    width: f32,
    detail_thresholds: vec3<f32>,
    cross_fade: f32,
    // Around the middle of its height, whatever the clip and the yaw.
    radius: f32,
    slots: u32,
    capacity: u32,
    speck_area: f32,
}

fn scale_of(instance: Instance) -> f32 {
    return f32(instance.zone_scale >> 16u) / 1024.0;
}

fn zone_of(instance: Instance) -> u32 {
    return instance.zone_scale & 0xffffu;
}

fn rate_of(instance: Instance) -> f32 {
    return f32(instance.phase_rate >> 16u) / 2048.0;
}

fn speed_of(instance: Instance) -> f32 {
    return f32(instance.tint_speed >> 24u) / 8.0;
}

fn tint_of(instance: Instance) -> vec3<f32> {
    let root = unpack4x8unorm(instance.tint_speed).rgb;
    return root * root;
}

// The world position that lies `above` an agent's feet, before its scale.
fn point_above(instance: Instance, zone: Zone, above: f32) -> vec3<f32> {
    return vec4(instance.x, instance.y + above * scale_of(instance), instance.z, 1.0) * zone.world_from_zone;
}
