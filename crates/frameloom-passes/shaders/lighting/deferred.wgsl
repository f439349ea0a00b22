// Reads the G-buffer and depth only at its own pixel, so that it can be a subpass.

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var albedo: texture_2d<f32>;
@group(0) @binding(2) var normal: texture_2d<f32>;
@group(0) @binding(3) var orm: texture_2d<f32>;
@group(0) @binding(4) var emissive: texture_2d<f32>;
@group(0) @binding(5) var depth: texture_2d<f32>;
@group(0) @binding(6) var occlusion: texture_2d<f32>;
@group(0) @binding(7) var occlusion_sampler: sampler;

@fragment
fn main(@builtin(position) position: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let pixel = vec2i(position.xy);
    let packed = textureLoad(orm, pixel, 0);
    // Where nothing was drawn, the cleared G-buffer reads as an unlit black surface.
    let surface = Surface(
        textureLoad(albedo, pixel, 0).rgb,
        1.0,
        normalize(textureLoad(normal, pixel, 0).xyz * 2.0 - 1.0),
        packed.r * textureSampleLevel(occlusion, occlusion_sampler, uv, 0.0).r,
        packed.g,
        packed.b,
        decode_emission(textureLoad(emissive, pixel, 0)),
        packed.a > 0.5,
    );
    let stored_depth = textureLoad(depth, pixel, 0).r;
    let world = unproject(camera.inverse_view_projection, uv, stored_depth);
    return vec4f(shade(surface, world, uv), f32(stored_depth > 0.0));
}
