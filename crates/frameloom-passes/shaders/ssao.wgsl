struct Settings {
    radius: f32,
    intensity: f32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<uniform> camera: Camera;
@group(0) @binding(2) var depth: texture_2d<f32>;
@group(0) @binding(3) var noisy: texture_2d<f32>;

const SAMPLES = 12;
const GOLDEN_ANGLE = 2.3999632;
// The sine of the angle above a surface below which nothing shades it, so that facets do not show.
const BIAS = 0.12;

fn inside(pixel: vec2i) -> vec2i {
    return clamp(pixel, vec2i(0), vec2i(textureDimensions(depth)) - 1);
}

// The depth pixel that stands for a texel of the result. The nudge keeps rounding from choosing between two.
fn pixel_at(uv: vec2f) -> vec2i {
    return inside(vec2i(uv * vec2f(textureDimensions(depth)) - 0.26));
}

fn depth_at(pixel: vec2i) -> f32 {
    return textureLoad(depth, inside(pixel), 0).r;
}

fn view_position(pixel: vec2i, stored: f32) -> vec3f {
    return unproject(camera.inverse_projection, (vec2f(pixel) + 0.5) / vec2f(textureDimensions(depth)), stored);
}

// The change of stored depth for a pixel's step, from the side that is more likely the same surface.
fn slope(pixel: vec2i, centre: f32, axis: vec2i) -> f32 {
    let before = centre - depth_at(pixel - axis);
    let after = depth_at(pixel + axis) - centre;
    let is_first = any(pixel - axis < vec2i(0));
    let is_last = any(inside(pixel + axis) != pixel + axis);
    return select(after, before, is_last || (!is_first && abs(before) < abs(after)));
}

// Stored depth is linear across the screen on any plane, so these two describe the surface.
fn slopes(pixel: vec2i, centre: f32) -> vec2f {
    return vec2f(slope(pixel, centre, vec2i(1, 0)), slope(pixel, centre, vec2i(0, 1)));
}

@fragment
fn occlude(@builtin(position) position: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let pixel = pixel_at(uv);
    let centre = depth_at(pixel);
    if centre == 0.0 {
        return vec4f(1.0);
    }
    let here = view_position(pixel, centre);
    let gradient = slopes(pixel, centre);
    let right = view_position(pixel + vec2i(1, 0), centre + gradient.x) - here;
    let down = view_position(pixel + vec2i(0, 1), centre + gradient.y) - here;
    let normal = normalize(cross(normalize(down), normalize(right)));

    let height = f32(textureDimensions(depth).y);
    let pixels_a_unit = 0.5 * height * camera.projection[1].y / (camera.projection * vec4f(here, 1.0)).w;
    let radius = min(settings.radius, 0.1 * height / pixels_a_unit);

    // Each texel of a 4 by 4 tile turns the spiral differently, and the blur joins them.
    let tile = vec2u(position.xy) % 4u;
    let turn = f32(tile.x + 4u * tile.y);
    var shade = 0.0;
    for (var i = 0; i < SAMPLES; i++) {
        let angle = f32(i) * GOLDEN_ANGLE + turn * 2.7488936;
        let reach = 1.0 + (f32(i) + fract(turn * 0.618034)) / f32(SAMPLES) * radius * pixels_a_unit;
        let other = inside(pixel + vec2i(round(reach * vec2f(cos(angle), sin(angle)))));
        let to_other = (view_position(other, depth_at(other)) - here) / radius;
        let squared = dot(to_other, to_other);
        let elevation = dot(to_other, normal) * inverseSqrt(squared + 1e-4);
        shade += max(elevation - BIAS, 0.0) * saturate(1.5 - 0.5 * squared);
    }
    return vec4f(exp(-5.0 * settings.intensity * shade / f32(SAMPLES)));
}

// The mean of a tile, without the texels that are off this one's plane.
@fragment
fn blur(@builtin(position) position: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let size = vec2i(textureDimensions(noisy));
    let pixel = pixel_at(uv);
    let centre = depth_at(pixel);
    let gradient = slopes(pixel, centre);
    let away = linear_depth(camera.inverse_projection, centre);
    let tolerance = max(centre - stored_depth(away * 1.03), 1e-12);
    var sum = vec2f(textureLoad(noisy, vec2i(position.xy), 0).r, 1.0) * 1e-3;
    for (var i = 0; i < 16; i++) {
        let texel = clamp(vec2i(position.xy) + vec2i(i % 4, i / 4) - 1, vec2i(0), size - 1);
        let other = pixel_at((vec2f(texel) + 0.5) / vec2f(size));
        let off_plane = abs(depth_at(other) - centre - dot(gradient, vec2f(other - pixel)));
        sum += vec2f(textureLoad(noisy, texel, 0).r, 1.0) * saturate(1.0 - off_plane / tolerance);
    }
    return vec4f(sum.x / sum.y);
}

fn stored_depth(away: f32) -> f32 {
    let clip = camera.projection * vec4f(0.0, 0.0, -away, 1.0);
    return clip.z / clip.w;
}
