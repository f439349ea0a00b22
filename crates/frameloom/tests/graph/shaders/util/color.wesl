@group(0) @binding(1) var<uniform> tint: vec4f;

override gain: f32 = 0.0;

fn tinted(color: vec4f) -> vec4f {
    return color + tint;
}
