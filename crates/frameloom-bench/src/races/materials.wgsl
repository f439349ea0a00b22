@group(0) @binding(0) var<uniform> params: vec4u;
@group(1) @binding(0) var albedo: texture_2d<f32>;
@group(1) @binding(1) var normal: texture_2d<f32>;
@group(1) @binding(2) var roughness: texture_2d<f32>;

// Each draw covers one pixel of 128 by 128.
@vertex fn place(@builtin(vertex_index) index: u32, @builtin(instance_index) draw: u32) -> @builtin(position) vec4f {
    let at = vec2f(vec2u(draw % 128u, draw / 128u)) + vec2f(vec2u(index & 1u, index >> 1u)) * 1.5;
    return vec4f(at / 64.0 - 1.0, 0.0, 1.0);
}

@fragment fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let at = (vec2u(position.xy) + params.x) % 4u;
    return vec4f(textureLoad(albedo, at, 0).r, textureLoad(normal, at, 0).g, textureLoad(roughness, at, 0).b, 1.0);
}
