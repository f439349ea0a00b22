@group(0) @binding(0) var color: texture_2d<f32>;
@group(0) @binding(1) var<uniform> gain: f32;

@fragment
fn sunset(@location(0) uv: vec2f) -> @location(0) vec4f {
    let sky = mix(vec3f(0.1, 0.2, 0.8), vec3f(2.0, 0.5, 0.1), uv.y);
    let sun = 1.0 - smoothstep(0.1, 0.11, distance(uv, vec2f(0.5, 0.6)));
    return vec4f(sky + sun * vec3f(20.0, 12.0, 4.0), 1.0);
}

// Each effect reads `color` only at its own pixel, which is what lets the graph fuse it with the one before.
@fragment
fn expose(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return gain * textureLoad(color, vec2i(at.xy), 0);
}

@fragment
fn vignette(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    return (1.0 - 1.8 * dot(uv - 0.5, uv - 0.5)) * textureLoad(color, vec2i(at.xy), 0);
}

@fragment
fn tonemap(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let light = textureLoad(color, vec2i(at.xy), 0).rgb;
    return vec4f(light / (1.0 + light), 1.0);
}
