// The prepass and the shadow maps.

#import bevy_render::{globals::Globals, view::View}
#import bevy_pbr::prepass_bindings::previous_view_uniforms
#import bevy_throng::vertex::{Vertex, is_cut_out, pixel_size_of, place, shown_normal}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<uniform> globals: Globals;
@group(3) @binding(0) var color_texture: texture_2d<f32>;
@group(3) @binding(3) var texture_sampler: sampler;

struct Varyings {
    @builtin(position) @invariant clip_position: vec4<f32>,
#ifdef MASKED
    @location(0) uv: vec2<f32>,
    @location(1) alpha_and_cutoff: vec2<f32>,
#endif
#ifdef NORMAL_PREPASS
    @location(2) normal: vec3<f32>,
#endif
#ifdef MOTION_VECTOR_PREPASS
    @location(3) position: vec3<f32>,
    @location(4) previous_position: vec3<f32>,
#endif
}

@vertex
fn vertex(in: Vertex) -> Varyings {
    let pixel_size = pixel_size_of(view.clip_from_view, view.viewport);
    let placed = place(in, view.world_from_view, pixel_size, globals.delta_time);
    var out: Varyings;
    out.clip_position = view.clip_from_world * vec4(placed.position, 1.0);
#ifdef CLAMP_DEPTH
    // A caster between the sun and its cascade still shades it.
    out.clip_position.z = min(out.clip_position.z, 1.0);
#endif
#ifdef MASKED
    out.uv = placed.uv;
    out.alpha_and_cutoff = vec2(placed.color.a, placed.finish.w);
#endif
#ifdef NORMAL_PREPASS
    out.normal = placed.normal;
#endif
#ifdef MOTION_VECTOR_PREPASS
    out.position = placed.position;
    out.previous_position = placed.previous_position;
#endif
    return out;
}

fn cut_out(in: Varyings) {
#ifdef MASKED
    var alpha = in.alpha_and_cutoff.x;
#ifdef COLOR_TEXTURE
    alpha *= textureSampleBias(color_texture, texture_sampler, in.uv, view.mip_bias).a;
#endif
    if is_cut_out(alpha, in.alpha_and_cutoff.y, in.clip_position.xy) {
        discard;
    }
#endif
}

#ifdef PREPASS_TARGETS
struct Targets {
#ifdef NORMAL_PREPASS
    @location(0) normal: vec4<f32>,
#endif
#ifdef MOTION_VECTOR_PREPASS
    @location(1) motion: vec2<f32>,
#endif
}

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool) -> Targets {
    cut_out(in);
    var out: Targets;
#ifdef NORMAL_PREPASS
    out.normal = vec4(shown_normal(in.normal, front_facing) * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    let now = view.unjittered_clip_from_world * vec4(in.position, 1.0);
    let before = previous_view_uniforms.clip_from_world * vec4(in.previous_position, 1.0);
    // In UV units, whose V runs down.
    out.motion = (now.xy / now.w - before.xy / before.w) * vec2(0.5, -0.5);
#endif
    return out;
}
#else
@fragment
fn fragment(in: Varyings) {
    cut_out(in);
}
#endif
