@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(mix(vec3f(0.01, 0.02, 0.12), vec3f(0.0, 0.0, 0.01), uv.y), 1.0);
}
