@group(0) @binding(0) var counts: texture_2d<u32>;
@group(0) @binding(1) var<uniform> colors: array<vec4f, 17>;

@fragment
fn paint(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let count = textureLoad(counts, vec2u(position.xy), 0).r;
    return encoded(vec4f(colors[min(count, 16u)].rgb, 0.85));
}
