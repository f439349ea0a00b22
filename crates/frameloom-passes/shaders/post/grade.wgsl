struct Settings {
    tint: vec3f,
    saturation: f32,
    contrast: f32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var color: texture_2d<f32>;

const GREY = 0.18;

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = textureLoad(color, vec2i(position.xy), 0);
    let tinted = finite(texel.rgb) * settings.tint;
    let rgb = saturate(mix(vec3f(luminance(tinted)), tinted, settings.saturation));
    // A power of the odds against middle grey is an S that never clips.
    let exponent = vec3f(settings.contrast);
    let light = GREY * pow(max(rgb / GREY, vec3f(1e-12)), exponent);
    let dark = (1.0 - GREY) * pow(max((1.0 - rgb) / (1.0 - GREY), vec3f(1e-12)), exponent);
    return vec4f(light / (light + dark), texel.a);
}
