struct Settings {
    tint: vec3f,
    saturation: f32,
    contrast: f32,
    peak: f32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var color: texture_2d<f32>;

const GREY = 0.18;

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = textureLoad(color, vec2i(position.xy), 0);
    let peak = settings.peak;
    let tinted = straight_color(texel) * settings.tint;
    let rgb = clamp(mix(vec3f(luminance(tinted)), tinted, settings.saturation), vec3f(), vec3f(peak));
    // A power of the odds against middle grey is an S that never clips.
    let exponent = vec3f(settings.contrast);
    let light = GREY * pow(max(rgb / GREY, vec3f(1e-12)), exponent);
    let dark = (peak - GREY) * pow(max((peak - rgb) / (peak - GREY), vec3f(1e-12)), exponent);
    // Black stays exactly black, which a transparent pixel must.
    return vec4f(select(light / (light + dark), vec3f(), rgb <= vec3f()) * peak * coverage(texel), texel.a);
}
