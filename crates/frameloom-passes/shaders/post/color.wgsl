// Helpers for linear colours with the primaries of sRGB.

fn luminance(rgb: vec3f) -> f32 {
    return dot(rgb, vec3f(0.2126, 0.7152, 0.0722));
}

fn largest(rgb: vec3f) -> f32 {
    return max(rgb.r, max(rgb.g, rgb.b));
}

// One overflowed or negative pixel must not spread through a blur or a history.
fn finite(rgb: vec3f) -> vec3f {
    return min(max(rgb, vec3f(0.0)), vec3f(65000.0));
}

// Whether a texel adds light and covers nothing, as additive blending leaves it on a transparent background.
fn is_pure_light(texel: vec4f) -> bool {
    return texel.a <= 0.0 && largest(texel.rgb) > 0.0;
}

// What a premultiplied colour is divided by before a curve, and multiplied by after it.
fn coverage(texel: vec4f) -> f32 {
    return select(min(texel.a, 1.0), 1.0, texel.a <= 0.0);
}

fn straight_color(texel: vec4f) -> vec3f {
    return finite(texel.rgb / coverage(texel));
}

fn encode_srgb(rgb: vec3f) -> vec3f {
    return select(1.055 * pow(max(rgb, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055, 12.92 * rgb, rgb <= vec3f(0.0031308));
}

fn decode_srgb(code: vec3f) -> vec3f {
    return select(pow((max(code, vec3f(0.0)) + 0.055) / 1.055, vec3f(2.4)), code / 12.92, code <= vec3f(0.04045));
}
