@group(0) @binding(0) var hdr: texture_2d<f32>;

@vertex
fn triangle(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(0.8 * vec2f(f32(index) - 1.0, f32(index & 1) * 2.0 - 1.0), 0.0, 1.0);
}

@fragment
fn glow(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(at.xy / 64.0, 1.0, 1.0);
}

@vertex
fn fullscreen(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1, index >> 1)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn tonemap(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let light = textureLoad(hdr, vec2i(at.xy), 0).rgb;
    return vec4f(light / (1.0 + light), 1.0);
}
