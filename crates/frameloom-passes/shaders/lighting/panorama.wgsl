// Directions as longitude and latitude. The first and last rows' centres lie on the poles, so that these are smooth.

const PI = 3.14159265;

fn panorama_uv(direction: vec3f, rows: f32) -> vec2f {
    let longitude = atan2(direction.x, select(direction.z, 1e-6, direction.z == 0.0)) / (2.0 * PI) + 0.5;
    return vec2f(longitude, (acos(clamp(direction.y, -1.0, 1.0)) / PI * (rows - 1.0) + 0.5) / rows);
}

fn panorama_direction(uv: vec2f, rows: f32) -> vec3f {
    let angles = vec2f((uv.x - 0.5) * 2.0, (uv.y * rows - 0.5) / (rows - 1.0)) * PI;
    return vec3f(sin(angles.x) * sin(angles.y), cos(angles.y), cos(angles.x) * sin(angles.y));
}

fn look_up(panorama: texture_2d<f32>, wrap: sampler, direction: vec3f) -> vec3f {
    return textureSampleLevel(panorama, wrap, panorama_uv(direction, f32(textureDimensions(panorama).y)), 0.0).rgb;
}

// From a point towards the camera, be it perspective or orthographic.
fn towards_eye(inverse_view: mat4x4f, projection: mat4x4f, position: vec3f) -> vec3f {
    return normalize(select(inverse_view[3].xyz - position, inverse_view[2].xyz, projection[3].w == 1.0));
}
