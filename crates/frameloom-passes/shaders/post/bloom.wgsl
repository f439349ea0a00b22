@group(0) @binding(0) var<uniform> strength: f32;
@group(0) @binding(1) var image: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;
@group(0) @binding(3) var color: texture_2d<f32>;
@group(0) @binding(4) var<uniform> spread: f32;

// Four bilinear taps on the diagonals, `reach` texels out, each with its weight in alpha.
// With `damping`, very bright taps count for less, so that a single sparkling pixel does not flash.
fn corners(uv: vec2f, reach: f32, damping: f32) -> vec4f {
    let a = reach / vec2f(textureDimensions(image));
    let b = vec2f(a.x, -a.y);
    return tap(uv + a, damping) + tap(uv - a, damping) + tap(uv + b, damping) + tap(uv - b, damping);
}

fn tap(uv: vec2f, damping: f32) -> vec4f {
    let rgb = finite(textureSampleLevel(image, bilinear, uv, 0.0).rgb);
    return vec4f(rgb, 1.0) / (1.0 + damping * luminance(rgb));
}

// At 0.75 texels the taps add up to the binomial kernel 1 3 3 1, which spreads every texel equally.
fn halve(uv: vec2f, damping: f32) -> vec4f {
    let sum = corners(uv, 0.75, damping);
    return vec4f(sum.rgb / sum.a, 1.0);
}

@fragment
fn first_down(@location(0) uv: vec2f) -> @location(0) vec4f {
    return halve(uv, 0.02);
}

@fragment
fn down(@location(0) uv: vec2f) -> @location(0) vec4f {
    return halve(uv, 0.0);
}

// Mixes the wider glow in `image` into the next larger mip.
@fragment
fn up(@builtin(position) position: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let sum = corners(uv, 0.75, 0.0) + tap(uv, 0.0);
    return vec4f(mix(textureLoad(color, vec2i(position.xy), 0).rgb, sum.rgb / sum.a, spread), 1.0);
}

@fragment
fn combine(@builtin(position) position: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let sharp = textureLoad(color, vec2i(position.xy), 0);
    let glow = tap(uv, 0.0).rgb;
    // Over a transparent background the glow covers as much as its light needs.
    let veil = select(saturate(largest(glow) * strength), 0.0, is_pure_light(sharp));
    return vec4f(mix(finite(sharp.rgb), glow, strength), sharp.a + veil * saturate(1.0 - sharp.a));
}
