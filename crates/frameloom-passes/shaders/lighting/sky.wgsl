@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var<uniform> sun: Sun;
@group(0) @binding(2) var sky: texture_2d<f32>;
@group(0) @binding(3) var sky_sampler: sampler;

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    let far_away = unproject(camera.inverse_view_projection, uv, 0.0);
    let direction = -towards_eye(camera.inverse_view, camera.projection, far_away);
    // The disc is drawn here and not in the panorama, where it would be blurred and light everything twice.
    let above_horizon = smoothstep(0.0, 0.01, direction.y);
    let disc = (1.0 - smoothstep(0.008, 0.011, distance(direction, sun.towards))) * above_horizon;
    return vec4f(min(look_up(sky, sky_sampler, direction) + sun.color * disc * 40.0, vec3f(60000.0)), 1.0);
}
