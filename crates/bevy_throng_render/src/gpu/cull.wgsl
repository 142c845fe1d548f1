// Sorts the agents that one view can see into a list for each level of detail, and finds their frames.

#import bevy_render::{globals::Globals, view::View}
#import bevy_throng::types::{Crowd, Frames, Instance, Zone, point_above, rate_of, scale_of, zone_of}

const MESH_LEVELS = 3u;
// Specks come first in `lists`, so that their shader needs no offset.
const SPECKS = 0u;
const SHADOW_TOTAL = 4u;
// In radii of the agent: enough for a sun 5 degrees above level ground.
const LONGEST_SHADOW = 16.0;

struct Clip {
    first_frame: u32,
    last_frame: u32,
    looping: u32,
    padding: u32,
}

struct MeshDraw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: u32,
    first_instance: u32,
}

struct Draws {
    list_lengths: array<atomic<u32>, 4>,
    specks: vec4<u32>,
    // One for each level of each part.
    meshes: array<MeshDraw>,
}

@group(0) @binding(0) var<uniform> view: View;
// A shadow uses the mesh that the camera sees, or an agent would shade itself in patches.
@group(0) @binding(1) var<uniform> camera: View;
@group(0) @binding(2) var<uniform> globals: Globals;
@group(0) @binding(3) var<storage, read_write> totals: array<u32, 5>;

// Not a uniform: Mesa 22's software driver crashes when it tries to inline one here.
@group(1) @binding(0) var<storage> crowd: Crowd;
@group(1) @binding(1) var<storage> instances: array<Instance>;
@group(1) @binding(2) var<storage> zones: array<Zone>;
@group(1) @binding(3) var<storage, read_write> frames: array<Frames>;
@group(1) @binding(4) var<storage, read_write> lists: array<u32>;
@group(1) @binding(5) var<storage, read_write> draws: Draws;
@group(1) @binding(6) var<uniform> clips: array<Clip, 256>;
@group(1) @binding(7) var<storage> frame_phases: array<f32>;

@compute @workgroup_size(128)
fn cull(@builtin(global_invocation_id) id: vec3<u32>) {
    let slot = id.x;
    if slot >= crowd.slots {
        return;
    }
    let instance = instances[slot];
    let zone = zones[zone_of(instance)];
    let scale = scale_of(instance) * zone.largest_scale;
    let centre = point_above(instance, zone, crowd.height / 2.0);
    if scale == 0.0 || instance.yaw_level >> 16u >= zone.shown_levels || !in_view(centre, crowd.radius * scale) {
        return;
    }
    let list = list_for(centre, max(crowd.height, crowd.width) * scale);
#ifdef SHADOW
    if list == SPECKS || !may_shade_camera_view(centre, crowd.radius * scale) {
        return;
    }
#endif
    lists[list * crowd.capacity + atomicAdd(&draws.list_lengths[list], 1u)] = slot;
    if list != SPECKS {
        frames[slot] = frames_of(instance);
    }
}

// Moves the lists' lengths into the draw calls, and leaves them zero for the next frame.
@compute @workgroup_size(1)
fn finish() {
    let specks = atomicExchange(&draws.list_lengths[SPECKS], 0u);
    draws.specks = vec4(3u * specks, 1u, 0u, 0u);
    totals[MESH_LEVELS] += specks;
    for (var level = 0u; level < MESH_LEVELS; level++) {
        let agents = atomicExchange(&draws.list_lengths[1u + level], 0u);
        for (var draw = level; draw < arrayLength(&draws.meshes); draw += MESH_LEVELS) {
            draws.meshes[draw].instance_count = agents;
        }
#ifdef SHADOW
        totals[SHADOW_TOTAL] += agents;
#else
        totals[level] += agents;
#endif
    }
}

// A perspective camera clips nothing at its `far`, and Bevy draws its own meshes beyond it.
fn camera_sides() -> i32 {
    return select(5, 6, camera.clip_from_view[3].w == 1.0);
}

fn in_view(centre: vec3<f32>, radius: f32) -> bool {
#ifdef SHADOW
    let sides = 6;
#else
    let sides = camera_sides();
#endif
    var inside = true;
    for (var side = 0; side < 6; side++) {
        inside &= (side >= sides) | (dot(view.frustum[side], vec4(centre, 1.0)) >= -radius);
    }
    return inside;
}

// A sun's cascade covers far more than its camera sees. A lamp's map serves every camera.
fn may_shade_camera_view(centre: vec3<f32>, radius: f32) -> bool {
    let tip = centre - view.world_from_view[2].xyz * radius * LONGEST_SHADOW;
    var reaches = true;
    for (var side = 0; side < 6; side++) {
        let plane = camera.frustum[side];
        let nearest = max(dot(plane, vec4(centre, 1.0)), dot(plane, vec4(tip, 1.0)));
        reaches &= (side >= camera_sides()) | (nearest >= -radius);
    }
    let is_lamp = view.clip_from_view[3].w != 1.0;
    return reaches | is_lamp;
}

fn list_for(centre: vec3<f32>, size: f32) -> u32 {
    let orthographic = camera.clip_from_view[3].w == 1.0;
    let away = select(distance(centre, camera.world_position), 1.0, orthographic);
    let pixels = size * abs(camera.clip_from_view[1].y) * camera.viewport.w / (2.0 * away);
    for (var level = 0u; level < MESH_LEVELS; level++) {
        if pixels >= crowd.detail_thresholds[level] {
            return 1u + level;
        }
    }
    return SPECKS;
}

fn frames_of(instance: Instance) -> Frames {
    let elapsed = globals.time - instance.since;
    let cycles = unpack2x16unorm(instance.phase_rate).x + elapsed * rate_of(instance);
    let clip = clips[(instance.faded_phase_clips >> 16u) & 0xffu];
    var found: Frames;
    found.playing = frame_at(clip, cycles);
    found.previous = frame_at(clip, cycles - globals.delta_time * rate_of(instance));
    found.fade = 1.0;
    if elapsed < crowd.cross_fade {
        var faded_clip = clips[instance.faded_phase_clips >> 24u];
        faded_clip.looping = 0u;
        found.faded = frame_at(faded_clip, unpack2x16unorm(instance.faded_phase_clips).x);
        found.fade = smoothstep(0.0, 1.0, elapsed / crowd.cross_fade);
    }
    return found;
}

// Frames are unevenly spaced, so this searches: once for an agent, and not for each of its vertices.
fn frame_at(clip: Clip, cycles: f32) -> f32 {
    let phase = select(saturate(cycles), fract(cycles), clip.looping != 0u);
    var low = clip.first_frame;
    var high = clip.last_frame;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if frame_phases[middle] <= phase {
            low = middle;
        } else {
            high = middle;
        }
    }
    let start = frame_phases[low];
    return f32(low) + saturate((phase - start) / max(frame_phases[high] - start, 1e-9));
}
