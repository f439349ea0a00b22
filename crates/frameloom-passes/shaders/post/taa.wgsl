struct Settings {
    previous_view_projection: mat4x4f,
    // Of this frame.
    weight: f32,
    // Whether nothing has changed for a while, so that the history needs no reprojection and no clamp.
    is_still: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<uniform> camera: Camera;
@group(0) @binding(2) var color: texture_2d<f32>;
@group(0) @binding(3) var depth: texture_2d<f32>;
@group(0) @binding(4) var history: texture_2d<f32>;
@group(0) @binding(5) var bilinear: sampler;

// In YCoCg, a box around some colours holds few that are unlike them. Alpha comes along.
fn to_ycocg(rgba: vec4f) -> vec4f {
    return vec4f(rgba.rgb * mat3x3f(0.25, 0.5, 0.25, 0.5, 0.0, -0.5, -0.25, 0.5, -0.25), rgba.a);
}

fn to_rgba(ycocg: vec4f) -> vec4f {
    return vec4f(mat3x3f(1.0, 1.0, 1.0, 1.0, 0.0, -1.0, -1.0, 1.0, -1.0) * ycocg.xyz, ycocg.a);
}

fn finite_texel(rgba: vec4f) -> vec4f {
    return vec4f(finite(rgba.rgb), saturate(rgba.a));
}

fn history_tap(x: f32, y: f32) -> vec4f {
    return textureSampleLevel(history, bilinear, vec2f(x, y) / vec2f(textureDimensions(history)), 0.0);
}

// Catmull-Rom without its faint corners, in five taps. Bilinear filtering would blur more with every frame.
fn history_at(pixel: vec2f) -> vec4f {
    let base = floor(pixel - 0.5) + 0.5;
    let t = pixel - base;
    let before = -0.5 * t * (1.0 - t) * (1.0 - t);
    let after = -0.5 * t * t * (1.0 - t);
    let inner = 1.0 - before - after;
    let middle = base + t * (0.5 + t * (2.0 - 1.5 * t)) / inner;
    let arms = vec4f(before.x * inner.y, after.x * inner.y, inner.x * before.y, inner.x * after.y);
    let ends = mat4x4f(
        history_tap(base.x - 1.0, middle.y),
        history_tap(base.x + 2.0, middle.y),
        history_tap(middle.x, base.y - 1.0),
        history_tap(middle.x, base.y + 2.0),
    );
    let sum = history_tap(middle.x, middle.y) * inner.x * inner.y + ends * arms;
    return finite_texel(sum / (inner.x * inner.y + dot(arms, vec4f(1.0))));
}

fn inside(pixel: vec2i) -> vec2i {
    return clamp(pixel, vec2i(0), vec2i(textureDimensions(color)) - 1);
}

fn sample_at(pixel: vec2i) -> vec4f {
    return finite_texel(textureLoad(color, inside(pixel), 0));
}

// The 3 by 3 samples of this frame around one.
struct Neighbourhood {
    centre: vec2i,
    // The corners of their box in YCoCg.
    low: vec4f,
    high: vec4f,
    // The nearest, so that an edge's blended pixels move with the object in front.
    depth: f32,
}

fn gather(centre: vec2i) -> Neighbourhood {
    var around = Neighbourhood(centre, vec4f(1e9), vec4f(-1e9), 0.0);
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let neighbour = to_ycocg(sample_at(centre + vec2i(x, y)));
            around.low = min(around.low, neighbour);
            around.high = max(around.high, neighbour);
            if ((x + y) & 1) == 0 {
                around.depth = max(around.depth, textureLoad(depth, inside(centre + vec2i(x, y)), 0).r);
            }
        }
    }
    return around;
}

// A tent filter over this frame's samples. Both arguments are in their pixels.
fn filtered(at: vec2f, radius: vec2f) -> vec4f {
    var sum = vec4f();
    var total = 0.0;
    for (var index = 0; index < 9; index++) {
        let pixel = floor(at) + vec2f(vec2i(index % 3, index / 3) - 1);
        let tent = saturate(1.0 - abs(pixel + 0.5 - at) / radius);
        sum += sample_at(vec2i(pixel)) * tent.x * tent.y;
        total += tent.x * tent.y;
    }
    return sum / total;
}

// Brings an old colour among this frame's.
fn confine(old: vec4f, around: Neighbourhood) -> vec4f {
    let clamped = finite_texel(to_rgba(clamp(to_ycocg(old), around.low, around.high)));
    if around.low.a == around.high.a {
        return clamped;
    }
    // Colour and alpha were clamped apart. Keep no more light for each unit of alpha than some sample has.
    const LEAST_ALPHA = 1e-9;
    var brightest = 0.0;
    for (var index = 0; index < 9; index++) {
        let texel = sample_at(around.centre + vec2i(index % 3, index / 3) - 1);
        brightest = max(brightest, largest(texel.rgb) / max(texel.a, LEAST_ALPHA));
    }
    return vec4f(min(clamped.rgb, vec3f(brightest * max(clamped.a, LEAST_ALPHA))), clamped.a);
}

// Weighed as they will be seen after the tone map, or one very bright sample would own the pixel.
fn blend(before: vec4f, now: vec4f, share: f32) -> vec4f {
    let weights = vec2f(share, 1.0 - settings.weight) / (1.0 + vec2f(to_ycocg(now).x, to_ycocg(before).x));
    return mix(before, now, weights.x / (weights.x + weights.y));
}

fn resolve(uv: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(color));
    let full_size = vec2f(textureDimensions(history));
    let at = (uv + camera.jitter) * size;
    var now = sample_at(vec2i(floor(at)));
    var share = settings.weight;
    if any(size != full_size) {
        // A sample counts in full for the output pixel that it falls in. Pixels that it misses wait for a later
        // frame's, and one that spans several samples takes them all.
        let zoom = full_size / size;
        let overlap = saturate(3.0 - 4.0 * abs(fract(at) - 0.5) * zoom);
        let hit = overlap.x * overlap.y;
        let hit_rate = min(1.25 / zoom, vec2f(1.0));
        now = mix(filtered(at, clamp(1.0 / zoom, vec2f(1.0), vec2f(1.5))), now, hit * saturate(2.0 * zoom.y - 1.0));
        share *= max(hit, 0.02) / (hit_rate.x * hit_rate.y);
    }
    if settings.weight >= 1.0 {
        return now;
    }
    if settings.is_still != 0u {
        let before = textureLoad(history, vec2i(uv * full_size), 0);
        return select(blend(before, now, share), before, settings.weight == 0.0);
    }

    let around = gather(vec2i(floor(at)));
    let point = unproject(camera.inverse_view_projection, uv, around.depth);
    let clip = settings.previous_view_projection * vec4f(point, 1.0);
    let was = ndc_to_uv(clip.xy / clip.w) + camera.jitter;
    if clip.w <= 0.0 || any(was != saturate(was)) {
        return now;
    }
    return blend(confine(history_at(was * full_size), around), now, share);
}

struct Targets {
    @location(0) color: vec4f,
    @location(1) history: vec4f,
}

@fragment
fn show_and_keep(@location(0) uv: vec2f) -> Targets {
    let resolved = resolve(uv);
    return Targets(resolved, resolved);
}

@fragment
fn keep(@location(0) uv: vec2f) -> @location(0) vec4f {
    return resolve(uv);
}
