@group(0) @binding(0) var picture: texture_2d<f32>;

override PREMULTIPLIED = false;

// Only the colour itself may go through the sRGB curve, not its product with alpha.
fn coverage(color: vec4f) -> f32 {
    return select(1.0, color.a, PREMULTIPLIED && color.a > 0.0);
}

fn texel(uv: vec2f) -> vec4f {
    let size = vec2i(textureDimensions(picture));
    return textureLoad(picture, clamp(vec2i(uv * vec2f(size)), vec2i(), size - 1), 0);
}

@fragment
fn as_it_is(in: Fullscreen) -> @location(0) vec4f {
    return texel(in.uv);
}

@fragment
fn to_srgb(in: Fullscreen) -> @location(0) vec4f {
    let color = texel(in.uv);
    let light = max(color.rgb / coverage(color), vec3f());
    let code = select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, light * 12.92, light < vec3f(0.0031308));
    return vec4f(code * coverage(color), color.a);
}

@fragment
fn to_linear(in: Fullscreen) -> @location(0) vec4f {
    let color = texel(in.uv);
    let code = max(color.rgb / coverage(color), vec3f());
    let light = select(pow((code + 0.055) / 1.055, vec3f(2.4)), code / 12.92, code < vec3f(0.04045));
    return vec4f(light * coverage(color), color.a);
}
