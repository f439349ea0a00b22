// One step of the output.
@group(0) @binding(0) var<uniform> settings: f32;
@group(0) @binding(1) var color: texture_2d<f32>;

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = textureLoad(color, vec2i(position.xy), 0);
    // The R2 sequence in fixed point: even over any small patch, and the same on every GPU.
    let pixel = vec2u(position.xy);
    let noise = f32((pixel.x * 3242174889u + pixel.y * 2447445414u) >> 8u) / 16777216.0 - 0.5;
    // Slightly under a step, so that black and white stay clean however the output rounds.
    let code = encode_srgb(finite(texel.rgb)) + noise * settings * 0.9;
    let dithered = finite(decode_srgb(code));
    // A colour that fitted under its alpha still does.
    return vec4f(select(dithered, min(dithered, vec3f(texel.a)), texel.rgb <= vec3f(texel.a)), texel.a);
}
