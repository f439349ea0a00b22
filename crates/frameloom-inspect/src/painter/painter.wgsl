// A scale in xy and an offset in zw.
@group(0) @binding(0) var<uniform> scale: vec4f;

struct Painted {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn place(@location(0) point: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Painted {
    return Painted(vec4f(point * scale.xy + scale.zw, 0.0, 1.0), uv, color);
}

// egui tints in sRGB codes.
fn as_srgb(color: vec4f) -> vec4f {
    let light = max(color.rgb, vec3f());
    return vec4f(select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, light * 12.92, light < vec3f(0.0031308)), color.a);
}

// `texel` comes with the texture's bindings.
@fragment
fn paint(in: Painted) -> @location(0) vec4f {
    return encoded(in.color * texel(in.uv));
}
