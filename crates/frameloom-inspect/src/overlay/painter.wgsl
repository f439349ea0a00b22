// A scale in xy and an offset in zw.
@group(0) @binding(0) var<uniform> scale: vec4f;
@group(0) @binding(1) var linear: sampler;
@group(0) @binding(2) var preview: texture_2d<f32>;
@group(1) @binding(0) var image: texture_2d<f32>;

struct Painted {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn place(@location(0) point: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Painted {
    return Painted(vec4f(point * scale.xy + scale.zw, 0.0, 1.0), uv, color);
}

@fragment
fn paint(in: Painted) -> @location(0) vec4f {
    return encoded(in.color * textureSampleLevel(image, linear, in.uv, 0.0));
}

@fragment
fn paint_preview(in: Painted) -> @location(0) vec4f {
    return encoded(in.color * textureSampleLevel(preview, linear, in.uv, 0.0));
}
