// The main pass, lit by Bevy's own PBR functions.

#import bevy_pbr::{
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::view,
    pbr_functions::{apply_pbr_lighting, calculate_view, main_pass_post_lighting_processing},
    pbr_types::{STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT, pbr_input_new},
}
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
#import bevy_pbr::mesh_view_bindings::screen_space_ambient_occlusion_texture
#endif
#import bevy_throng::vertex::{Vertex, is_cut_out, pixel_size_of, place, shown_normal}

@group(3) @binding(0) var color_texture: texture_2d<f32>;
@group(3) @binding(1) var emissive_texture: texture_2d<f32>;
@group(3) @binding(2) var metallic_roughness_texture: texture_2d<f32>;
@group(3) @binding(3) var texture_sampler: sampler;

struct Varyings {
    @builtin(position) @invariant clip_position: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) color: vec4<f32>,
    @location(3) uv: vec2<f32>,
    @location(4) @interpolate(flat) emissive: vec3<f32>,
    @location(5) @interpolate(flat) finish: vec4<f32>,
}

@vertex
fn vertex(in: Vertex) -> Varyings {
    let placed = place(in, view.world_from_view, pixel_size_of(view.clip_from_view, view.viewport), 0.0);
    let clip_position = view.clip_from_world * vec4(placed.position, 1.0);
    return Varyings(clip_position, placed.position, placed.normal, placed.color, placed.uv, placed.emissive, placed.finish);
}

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4<f32> {
    var color = in.color;
    var emissive = in.emissive;
    var finish = in.finish.xy;
#ifdef COLOR_TEXTURE
    color *= textureSampleBias(color_texture, texture_sampler, in.uv, view.mip_bias);
#endif
#ifdef EMISSIVE_TEXTURE
    emissive *= textureSampleBias(emissive_texture, texture_sampler, in.uv, view.mip_bias).rgb;
#endif
#ifdef METALLIC_ROUGHNESS_TEXTURE
    finish *= textureSampleBias(metallic_roughness_texture, texture_sampler, in.uv, view.mip_bias).gb;
#endif
#ifdef MASKED
    if is_cut_out(color.a, in.finish.w, in.clip_position.xy) {
        discard;
    }
#endif

    var pbr = pbr_input_new();
    pbr.material.base_color = vec4(color.rgb, 1.0);
    // An alpha of zero keeps the glow apart from the camera's exposure, as Bevy's glTF loader does.
    pbr.material.emissive = vec4(emissive, 0.0);
    pbr.material.perceptual_roughness = finish.x;
    pbr.material.metallic = finish.y;
    pbr.material.flags |= STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.flags = MESH_FLAGS_SHADOW_RECEIVER_BIT;
    pbr.frag_coord = in.clip_position;
    pbr.world_position = vec4(in.position, 1.0);
    pbr.world_normal = shown_normal(in.normal, front_facing);
    pbr.N = pbr.world_normal;
    pbr.is_orthographic = view.clip_from_view[3].w == 1.0;
    pbr.V = calculate_view(pbr.world_position, pbr.is_orthographic);
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
    pbr.diffuse_occlusion = textureLoad(screen_space_ambient_occlusion_texture, vec2<i32>(in.clip_position.xy), 0).rrr;
#endif
#ifdef UNLIT
    return main_pass_post_lighting_processing(pbr, pbr.material.base_color);
#else
    return main_pass_post_lighting_processing(pbr, apply_pbr_lighting(pbr));
#endif
}
