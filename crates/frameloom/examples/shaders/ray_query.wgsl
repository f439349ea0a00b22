enable wgpu_ray_query;

@group(0) @binding(0) var scene: acceleration_structure;

const TO_SUN = vec3f(0.6, 0.0, 0.8);

fn cast_ray(origin: vec3f, direction: vec3f) -> RayIntersection {
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(RAY_FLAG_NONE, 0xff, 0.001, 100.0, origin, direction));
    while rayQueryProceed(&query) {}
    return rayQueryGetCommittedIntersection(&query);
}

// The camera looks straight down from z = 2.
@fragment
fn shade(@location(0) uv: vec2f) -> @location(0) vec4f {
    let eye = vec3f(2.0 * uv - 1.0, 2.0);
    let seen = cast_ray(eye, vec3f(0.0, 0.0, -1.0));
    let albedo = select(vec3f(0.8), vec3f(0.9, 0.3, 0.1), seen.instance_index == 1);
    let surface = eye - vec3f(0.0, 0.0, seen.t);
    let is_lit = cast_ray(surface, TO_SUN).kind == RAY_QUERY_INTERSECTION_NONE;
    return vec4f(albedo * select(0.1, 1.0, is_lit), 1.0);
}
