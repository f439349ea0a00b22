// The layout of `CameraUniform`, and helpers for it. Declare the binding yourself.
//
// Depth is reversed: 1 at the near plane and 0 at the far plane, which is also the cleared value (the sky).
// View space is right-handed and looks down -z. uv has its origin at the top left.

struct Camera {
    view: mat4x4f,
    // These four include the jitter, and so match the depth buffer.
    projection: mat4x4f,
    view_projection: mat4x4f,
    inverse_projection: mat4x4f,
    inverse_view_projection: mat4x4f,
    inverse_view: mat4x4f,
    // Last frame's, without jitter.
    previous_view_projection: mat4x4f,
    position: vec3f,
    frame: u32,
    // How far the picture is shifted, in uv: what belongs at `uv` is drawn at `uv + jitter`.
    jitter: vec2f,
    // The render size in pixels.
    size: vec2f,
    near: f32,
    far: f32,
    time_step: f32,
    time: f32,
}

fn uv_to_ndc(uv: vec2f) -> vec2f {
    return vec2f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0);
}

fn ndc_to_uv(ndc: vec2f) -> vec2f {
    return vec2f(ndc.x * 0.5 + 0.5, 0.5 - ndc.y * 0.5);
}

// The view position with `inverse_projection`, the world position with `inverse_view_projection`.
fn unproject(inverse: mat4x4f, uv: vec2f, depth: f32) -> vec3f {
    let position = inverse * vec4f(uv_to_ndc(uv), depth, 1.0);
    return position.xyz / position.w;
}

// The positive distance along the view axis, for perspective and orthographic cameras.
fn linear_depth(inverse_projection: mat4x4f, depth: f32) -> f32 {
    let zw = inverse_projection[2].zw * depth + inverse_projection[3].zw;
    return -zw.x / zw.y;
}
