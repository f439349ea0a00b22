// What a material is like at one pixel, and how the G-buffer holds it.

struct Surface {
    albedo: vec3f,
    alpha: f32,
    normal: vec3f,
    occlusion: f32,
    roughness: f32,
    metallic: f32,
    emissive: vec3f,
    // An unlit surface shows only `emissive`.
    is_lit: bool,
}

// Emission is a colour times a power of two, whose exponent in sixteenths is the alpha.
const EXPONENT_STEPS = 16.0;

fn encode_emission(emission: vec3f) -> vec4f {
    let steps = min(ceil(log2(max(max(emission.r, emission.g), max(emission.b, 1.0))) * EXPONENT_STEPS), 255.0);
    return vec4f(sqrt(saturate(emission * exp2(-steps / EXPONENT_STEPS))), steps / 255.0);
}

fn decode_emission(stored: vec4f) -> vec3f {
    return stored.rgb * stored.rgb * exp2(stored.a * 255.0 / EXPONENT_STEPS);
}
