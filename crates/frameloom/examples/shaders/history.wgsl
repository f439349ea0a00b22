@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var<uniform> centre: vec2f;

@fragment
fn fade(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    return max(0.5 * textureLoad(source, vec2i(at.xy), 0), vec4f(f32(distance(uv, centre) < 0.05)));
}

@fragment
fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(textureLoad(source, vec2i(at.xy), 0).rgb, 1.0);
}
