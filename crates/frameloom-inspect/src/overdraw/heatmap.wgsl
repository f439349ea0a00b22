@group(0) @binding(0) var counts: texture_2d<u32>;
@group(0) @binding(1) var<uniform> colors: array<vec4f, 9>;
@group(0) @binding(2) var<uniform> least: u32;

@fragment
fn paint(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let count = textureLoad(counts, vec2u(position.xy), 0).r;
    return encoded(vec4f(colors[min(count - least, 8u)].rgb, 0.9));
}
