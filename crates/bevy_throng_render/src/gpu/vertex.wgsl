// Places a vertex. Every pass goes through here, so that they all agree on its depth.

#define_import_path bevy_throng::vertex

#import bevy_throng::types::{Crowd, Frames, Instance, Zone, point_above, scale_of, speed_of, tint_of, zone_of}

const TAU = 6.28318530718;
// A smaller triangle would slip between the pixels' samples, and a far crowd would flicker.
const LEAST_SPECK_PIXELS = 1.4;

@group(2) @binding(0) var<uniform> crowd: Crowd;
#ifdef SIMPLE
@group(2) @binding(1) var zones: texture_2d<u32>;
@group(2) @binding(2) var animation: texture_2d<u32>;
#else
@group(2) @binding(1) var<storage> instances: array<Instance>;
@group(2) @binding(2) var<storage> zones: array<Zone>;
@group(2) @binding(3) var<storage> frames: array<Frames>;
@group(2) @binding(4) var<storage> specks: array<u32>;
@group(2) @binding(5) var animation: texture_2d<u32>;
#endif

struct Vertex {
#ifdef SPECK
    @builtin(vertex_index) index: u32,
#else
    @location(0) animated_vertex: u32,
    @location(1) uv: vec2<f32>,
    @location(2) color: vec4<f32>,
    @location(3) emissive: vec3<f32>,
    // Roughness, metalness, how much tint it takes, and the alpha cutoff.
    @location(4) finish: vec4<f32>,
#endif
#ifdef SIMPLE
    // An `Instance`, and its `Frames`.
    @location(5) floats: vec4<f32>,
    @location(6) words: vec4<u32>,
    @location(7) tint_speed: u32,
    @location(8) shown_frames: vec4<f32>,
#else ifndef SPECK
    @location(5) slot: u32,
#endif
}

fn instance_of(vertex: Vertex) -> Instance {
#ifdef SIMPLE
    let at = vertex.floats;
    let words = vertex.words;
    return Instance(at.x, at.y, at.z, at.w, words.x, words.y, words.z, words.w, vertex.tint_speed);
#else ifdef SPECK
    return instances[specks[vertex.index / 3u]];
#else
    return instances[vertex.slot];
#endif
}

fn zone_around(instance: Instance) -> Zone {
#ifdef SIMPLE
    let first = vec2(zone_of(instance) % 64u * 4u, zone_of(instance) / 64u);
    let rows = mat3x4(
        bitcast<vec4<f32>>(textureLoad(zones, first, 0)),
        bitcast<vec4<f32>>(textureLoad(zones, first + vec2(1u, 0u), 0)),
        bitcast<vec4<f32>>(textureLoad(zones, first + vec2(2u, 0u), 0)),
    );
    let rest = textureLoad(zones, first + vec2(3u, 0u), 0);
    return Zone(rows, rest.x, bitcast<f32>(rest.y), bitcast<f32>(rest.z));
#else
    return zones[zone_of(instance)];
#endif
}

struct Placed {
    position: vec3<f32>,
    normal: vec3<f32>,
    // Where it was a frame ago, if the agent went straight ahead at its speed.
    previous_position: vec3<f32>,
    color: vec4<f32>,
    uv: vec2<f32>,
    emissive: vec3<f32>,
    finish: vec4<f32>,
}

struct Point {
    position: vec3<f32>,
    normal: vec3<f32>,
}

fn unfold_normal(folded: u32) -> vec3<f32> {
    let square = unpack4x8snorm(folded).xy;
    let z = 1.0 - abs(square.x) - abs(square.y);
    let fold = max(-z, 0.0);
    return normalize(vec3(square + select(vec2(fold), vec2(-fold), square >= vec2(0.0)), z));
}

fn stored_point(vertex: u32, frame: u32) -> Point {
    let index = frame * crowd.vertices + vertex;
    let row = index >> crowd.texture_width_bits;
    let texel = textureLoad(animation, vec2(index - (row << crowd.texture_width_bits), row), 0);
    return Point(crowd.origin + vec3<f32>(texel.xyz) * crowd.step, unfold_normal(texel.w));
}

fn blend(a: Point, b: Point, share: f32) -> Point {
    return Point(mix(a.position, b.position, share), mix(a.normal, b.normal, share));
}

fn point_at(vertex: u32, frame: f32) -> Point {
    return blend(stored_point(vertex, u32(frame)), stored_point(vertex, u32(ceil(frame))), fract(frame));
}

fn faded_point(vertex: u32, frame: f32, found: Frames) -> Point {
    let playing = point_at(vertex, frame);
    if found.fade >= 1.0 {
        return playing;
    }
    return blend(point_at(vertex, found.faded), playing, found.fade);
}

// A mirrored zone mirrors the agent once more, or its triangles would face inward.
fn zone_from_agent(instance: Instance, zone: Zone) -> mat3x3<f32> {
    let yaw = f32(instance.yaw_level & 0xffffu) * (TAU / 65536.0);
    let forward = vec3(sin(yaw), 0.0, cos(yaw));
    return mat3x3(vec3(forward.z, 0.0, -forward.x) * zone.handedness, vec3(0.0, 1.0, 0.0), forward);
}

// By the inverse transpose, since a zone may be stretched.
fn world_normal(zone: Zone, normal: vec3<f32>) -> vec3<f32> {
    let x = zone.world_from_zone[0].xyz;
    let y = zone.world_from_zone[1].xyz;
    let z = zone.world_from_zone[2].xyz;
    return normalize(normal * mat3x3(cross(y, z), cross(z, x), cross(x, y))) * zone.handedness;
}

#ifdef SPECK
fn place(vertex: Vertex, world_from_view: mat4x4<f32>, pixel_size: vec2<f32>, delta_time: f32) -> Placed {
    let corner = vertex.index % 3u;
    let instance = instance_of(vertex);
    let zone = zone_around(instance);
    let centre = point_above(instance, zone, crowd.height / 2.0);
    let up = world_normal(zone, vec3(0.0, 1.0, 0.0));
    let backward = world_from_view[2].xyz;
    let pixel = pixel_size.x + pixel_size.y * distance(centre, world_from_view[3].xyz);
    // From straight above, an agent is as long as it is wide.
    let tall = max(mix(crowd.height, crowd.width, abs(dot(up, backward))), 1e-6);
    // Three quarters of the full mesh's area, since the coarse mesh that it takes over from is thinner.
    let seen = vec2(1.5 * crowd.speck_area / tall, tall);
    let size = max(seen * scale_of(instance) * zone.largest_scale, vec2(LEAST_SPECK_PIXELS * pixel));
    let offset = size * vec2(0.5 - 0.5 * f32(corner), select(-0.4, 0.6, corner == 1u));

    var placed: Placed;
    placed.position = centre + world_from_view[0].xyz * offset.x + world_from_view[1].xyz * offset.y;
    placed.previous_position = placed.position;
    // The normals that a round body shows average two thirds of the direction to the camera.
    placed.normal = backward;
    placed.color = vec4((crowd.speck_plain + crowd.speck_tinted * tint_of(instance)) * (2.0 / 3.0), 1.0);
    placed.finish = vec4(1.0, 0.0, 0.0, 0.0);
    return placed;
}
#else
fn place(vertex: Vertex, world_from_view: mat4x4<f32>, pixel_size: vec2<f32>, delta_time: f32) -> Placed {
    let instance = instance_of(vertex);
#ifdef SIMPLE
    let found = Frames(vertex.shown_frames.x, vertex.shown_frames.y, vertex.shown_frames.z, vertex.shown_frames.w);
#else
    let found = frames[vertex.slot];
#endif
    let zone = zone_around(instance);
    let turn = zone_from_agent(instance, zone);
    let feet = vec3(instance.x, instance.y, instance.z);
    let point = faded_point(vertex.animated_vertex, found.playing, found);

    var placed: Placed;
    placed.position = vec4(feet + turn * point.position * scale_of(instance), 1.0) * zone.world_from_zone;
    placed.normal = world_normal(zone, turn * point.normal);
#ifdef MOTION_VECTOR_PREPASS
    let before = faded_point(vertex.animated_vertex, found.previous, found).position * scale_of(instance);
    let advance = vec3(0.0, 0.0, speed_of(instance) * delta_time);
    placed.previous_position = vec4(feet + turn * (before - advance), 1.0) * zone.world_from_zone;
#endif
    placed.color = vertex.color * vec4(mix(vec3(1.0), tint_of(instance), vertex.finish.z), 1.0);
    placed.uv = vertex.uv;
    placed.emissive = vertex.emissive;
    placed.finish = vertex.finish;
    return placed;
}
#endif

// The back of a double-sided triangle is lit from behind. A speck is laid out in the camera's own
// axes, so its winding says nothing.
fn shown_normal(normal: vec3<f32>, front_facing: bool) -> vec3<f32> {
#ifdef SPECK
    return normalize(normal);
#else
    return normalize(normal) * select(-1.0, 1.0, front_facing);
#endif
}

// Dithering keeps as many of every 4 × 4 pixels as the alpha says, the same ones in every pass.
fn is_cut_out(alpha: f32, cutoff: f32, pixel: vec2<f32>) -> bool {
#ifdef DITHERED
    let at = vec2<u32>(pixel);
    let mixed = at.x ^ at.y;
    let rank = 8u * (mixed & 1u) + 4u * (at.y & 1u) + (mixed & 2u) + (at.y & 2u) / 2u;
    return alpha < (f32(rank) + 0.5) / 16.0;
#else
    return alpha < cutoff;
#endif
}

// The world size of a pixel: a constant part, and a part for each unit of distance.
fn pixel_size_of(clip_from_view: mat4x4<f32>, viewport: vec4<f32>) -> vec2<f32> {
    let size = 2.0 / (abs(clip_from_view[1].y) * viewport.w);
    return select(vec2(0.0, size), vec2(size, 0.0), clip_from_view[3].w == 1.0);
}
