@group(0) @binding(0) var drawing: texture_2d<f32>;

// vello writes sRGB codes, not multiplied by alpha. The frame holds linear light.
@fragment
fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let srgb = textureLoad(drawing, vec2i(at.xy), 0);
    let light = select(pow((srgb.rgb + 0.055) / 1.055, vec3f(2.4)), srgb.rgb / 12.92, srgb.rgb < vec3f(0.04045));
    return vec4f(light, srgb.a);
}
