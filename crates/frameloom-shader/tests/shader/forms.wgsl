struct In {
    @location(0) uv: vec2f,
    @builtin(position) pos: vec4f,
}

@group(0) @binding(0) var other: texture_2d<f32>;
@group(0) @binding(1) var s: sampler;
@group(1) @binding(3) var t: texture_2d<f32>;

const BASE: i32 = 0;
const BLUR = false;
const RADIUS = 0;

var<private> kept: vec2f;

fn keep(at: vec2f) {
    kept = at;
}

fn tap_kept() -> vec4f {
    return textureSample(t, s, kept);
}

fn halve(p: ptr<function, vec2f>) {
    *p *= 0.5;
}

fn pixel(in: In) -> vec2i {
    return vec2i(in.pos.xy);
}

fn pixel_or_origin(in: In) -> vec2i {
    if in.pos.x > 2.0 {
        return vec2i();
    }
    return pixel(in);
}

fn z_or_w(pos: vec4f, choice: f32) -> vec2f {
    if choice > 0.5 {
        return pos.xz;
    }
    return pos.xw;
}

fn nudge(p: ptr<function, vec2i>) {
    (*p).x += 1;
}

fn fetch(image: texture_2d<f32>, p: vec2i) -> vec4f {
    return textureLoad(image, p, 0);
}

fn fetch_global(p: vec2i) -> vec4f {
    return textureLoad(t, p, 0);
}

fn fetch_clamped(image: texture_2d<f32>, p: vec2i) -> vec4f {
    return fetch(image, clamp(p, vec2i(0), vec2i(textureDimensions(image)) - 1));
}

fn tap(image: texture_2d<f32>, how: sampler, at: vec2f) -> vec4f {
    return textureSample(image, how, at);
}

fn tap_twice(image: texture_2d<f32>, how: sampler, at: vec2f) -> vec4f {
    return tap(image, how, at) + tap(image, how, at);
}
