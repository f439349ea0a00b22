// The weight of this frame.
@group(0) @binding(0) var<uniform> settings: f32;
@group(0) @binding(1) var<uniform> camera: Camera;
@group(0) @binding(2) var color: texture_2d<f32>;
@group(0) @binding(3) var depth: texture_2d<f32>;
@group(0) @binding(4) var history: texture_2d<f32>;
@group(0) @binding(5) var bilinear: sampler;

struct Targets {
    @location(0) color: vec4f,
    @location(1) history: vec4f,
}

// In YCoCg, a box around some colours holds few that are unlike them.
fn to_ycocg(rgb: vec3f) -> vec3f {
    return rgb * mat3x3f(0.25, 0.5, 0.25, 0.5, 0.0, -0.5, -0.25, 0.5, -0.25);
}

fn to_rgb(ycocg: vec3f) -> vec3f {
    return mat3x3f(1.0, 1.0, 1.0, 1.0, 0.0, -1.0, -1.0, 1.0, -1.0) * ycocg;
}

fn history_tap(pixel: vec2f, weight: f32) -> vec4f {
    return vec4f(textureSampleLevel(history, bilinear, pixel / vec2f(textureDimensions(history)), 0.0).rgb, 1.0) * weight;
}

// Catmull-Rom without its faint corners, in five taps. Bilinear filtering would blur more with every frame.
fn history_at(pixel: vec2f) -> vec3f {
    let base = floor(pixel - 0.5) + 0.5;
    let t = pixel - base;
    let before = -0.5 * t * (1.0 - t) * (1.0 - t);
    let after = -0.5 * t * t * (1.0 - t);
    let inner = 1.0 - before - after;
    let middle = base + t * (0.5 + t * (2.0 - 1.5 * t)) / inner;
    let sum = history_tap(middle, inner.x * inner.y)
        + history_tap(vec2f(base.x - 1.0, middle.y), before.x * inner.y)
        + history_tap(vec2f(base.x + 2.0, middle.y), after.x * inner.y)
        + history_tap(vec2f(middle.x, base.y - 1.0), inner.x * before.y)
        + history_tap(vec2f(middle.x, base.y + 2.0), inner.x * after.y);
    return finite(sum.rgb / sum.a);
}

@fragment
fn main(@builtin(position) position: vec4f, @location(0) uv: vec2f) -> Targets {
    let size = vec2i(textureDimensions(color));
    let texel = textureLoad(color, vec2i(position.xy), 0);
    let now = to_ycocg(finite(texel.rgb));
    var low = now;
    var high = now;
    // The nearest depth around, so that an edge's blended pixels move with the object in front.
    var nearest = 0.0;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let pixel = clamp(vec2i(position.xy) + vec2i(x, y), vec2i(0), size - 1);
            let neighbour = to_ycocg(finite(textureLoad(color, pixel, 0).rgb));
            low = min(low, neighbour);
            high = max(high, neighbour);
            if ((x + y) & 1) == 0 {
                nearest = max(nearest, textureLoad(depth, pixel, 0).r);
            }
        }
    }

    let clip = camera.previous_view_projection * vec4f(unproject(camera.inverse_view_projection, uv, nearest), 1.0);
    let was = ndc_to_uv(clip.xy / clip.w) + camera.jitter;
    var rgb = finite(texel.rgb);
    if settings < 1.0 && clip.w > 0.0 && all(was == saturate(was)) {
        let before = clamp(to_ycocg(history_at(was * vec2f(size))), low, high);
        // Weighed as they will be seen after the tone map, or one very bright sample would own the pixel.
        let weights = vec2f(settings, 1.0 - settings) / (1.0 + vec2f(now.x, before.x));
        rgb = finite(to_rgb(mix(before, now, weights.x / (weights.x + weights.y))));
    }
    return Targets(vec4f(rgb, texel.a), vec4f(rgb, texel.a));
}
