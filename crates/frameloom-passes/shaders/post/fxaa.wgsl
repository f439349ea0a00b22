struct Settings {
    threshold: f32,
    softness: f32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var color: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;

// Steps in the dark are not worth smoothing.
const LEAST_CONTRAST = 0.04;

fn color_at(pixel: vec2f) -> vec4f {
    return textureSampleLevel(color, bilinear, pixel / vec2f(textureDimensions(color)), 0.0);
}

// Roughly as the eye sees it. Transparency is darker than black, so that every outline is an edge.
fn brightness(pixel: vec2f) -> f32 {
    let texel = color_at(pixel);
    return sqrt(luminance(finite(texel.rgb))) - 0.5 * saturate(1.0 - texel.a);
}

// Walks along an edge until it ends. Gives the distance, and how the brightness has changed there.
fn edge_end(start: vec2f, along: vec2f, tolerance: f32) -> vec2f {
    let on_edge = brightness(start);
    var end = vec2f(0.0);
    for (var stride = 0; stride < 10 && abs(end.y) < tolerance; stride++) {
        end.x += max(1.0, f32(stride - 3));
        end.y = brightness(start + along * end.x) - on_edge;
    }
    return end;
}

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = position.xy;
    let centre = brightness(pixel);
    // Left, right, up and down.
    let sides = vec4f(
        brightness(pixel - vec2f(1.0, 0.0)),
        brightness(pixel + vec2f(1.0, 0.0)),
        brightness(pixel - vec2f(0.0, 1.0)),
        brightness(pixel + vec2f(0.0, 1.0)),
    );
    let high = max(largest(sides.xyz), max(sides.w, centre));
    let contrast = high + max(largest(-sides.xyz), max(-sides.w, -centre));
    if contrast < max(LEAST_CONTRAST, high * settings.threshold) {
        return textureLoad(color, vec2i(pixel), 0);
    }

    let above = vec3f(brightness(pixel - 1.0), sides.z, brightness(pixel + vec2f(1.0, -1.0)));
    let level = vec3f(sides.x, centre, sides.y);
    let below = vec3f(brightness(pixel + vec2f(-1.0, 1.0)), sides.w, brightness(pixel + 1.0));
    let weights = vec3f(1.0, 2.0, 1.0);
    let bend_y = dot(abs(above + below - 2.0 * level), weights);
    let bend_x = dot(abs(vec3f(1.0, -2.0, 1.0) * mat3x3f(above, level, below)), weights);
    let horizontal = bend_y >= bend_x;

    let changes = select(sides.xy, sides.zw, horizontal) - centre;
    let backwards = abs(changes.x) >= abs(changes.y);
    let change = select(changes.y, changes.x, backwards);
    let along = select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), horizontal);
    let across = along.yx * select(1.0, -1.0, backwards);

    let tolerance = max(0.2 * abs(change), 1e-3);
    let before = edge_end(pixel + 0.5 * across, -along, tolerance);
    let after = edge_end(pixel + 0.5 * across, along, tolerance);
    let nearer = select(after, before, before.x < after.x);
    // The true edge cuts this pixel only if the other side takes over at the nearer end.
    let is_cut = abs(nearer.y) >= tolerance && nearer.y * change > 0.0;
    let covered = select(0.0, 0.5 - (nearer.x - 0.5) / (before.x + after.x - 1.0), is_cut);

    let around = (dot(above + below, weights) + 2.0 * (level.x + level.z)) / 12.0;
    let alone = smoothstep(0.35, 1.0, abs(around - centre) / contrast);
    return color_at(pixel + across * max(covered, alone * settings.softness));
}
