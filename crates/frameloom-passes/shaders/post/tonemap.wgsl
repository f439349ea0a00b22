struct Settings {
    gain: f32,
    filmic: u32,
    peak: f32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var color: texture_2d<f32>;
@group(0) @binding(2) var measured: texture_2d<f32>;

// What every dielectric reflects head-on, which would otherwise wash out its colour.
const FRESNEL = 0.04;
const KNEE = 0.8 - FRESNEL;

fn neutral(light: vec3f) -> vec3f {
    let darkest = min(min(light.r, light.g), min(light.b, 2.0 * FRESNEL));
    let rgb = light - (darkest - darkest * darkest / (4.0 * FRESNEL));
    // The shoulder is scaled to the display's peak. What lies below it stays as it is.
    let level = max(largest(rgb) / settings.peak, KNEE);
    let compressed = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (level + 1.0 - 2.0 * KNEE);
    let saturation = 1.0 / (0.15 * (level - compressed) + 1.0);
    return mix(vec3f(compressed * settings.peak), rgb * (compressed / level), saturation);
}

fn aces(light: vec3f) -> vec3f {
    let x = 0.6 * light;
    return saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14));
}

// A second, later curve fills the room above 1. Cubed, it leaves the middle tones alone.
fn filmic(light: vec3f) -> vec3f {
    let highlight = aces(light / settings.peak);
    return aces(light) + (settings.peak - 1.0) * highlight * highlight * highlight;
}

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = textureLoad(color, vec2i(position.xy), 0);
    let light = straight_color(texel) * settings.gain * textureLoad(measured, vec2i(0), 0).r;
    let mapped = select(neutral(light), filmic(light), settings.filmic != 0u);
    return vec4f(clamp(mapped, vec3f(), vec3f(settings.peak)) * coverage(texel), texel.a);
}
