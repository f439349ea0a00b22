struct Settings {
    strength: f32,
    start: f32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var color: texture_2d<f32>;

@fragment
fn main(@builtin(position) position: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let texel = textureLoad(color, vec2i(position.xy), 0);
    let outwards = saturate((length(uv - 0.5) * sqrt(2.0) - settings.start) / (1.0 - settings.start));
    return vec4f(texel.rgb * (1.0 - settings.strength * outwards * outwards), texel.a);
}
