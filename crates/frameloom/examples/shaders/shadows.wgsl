@group(0) @binding(0) var<uniform> view: mat4x4f;
@group(0) @binding(1) var<uniform> light: mat4x4f;
@group(0) @binding(2) var shadow_map: texture_depth_2d;
@group(0) @binding(3) var closer: sampler_comparison;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
}

// Six vertices for each of a box's six faces.
@vertex
fn corner(@builtin(vertex_index) index: u32, @location(0) centre: vec3f, @location(1) half_size: vec3f) -> Point {
    let face = index / 6;
    let axis = vec3f(vec3u(face % 3) == vec3u(0, 1, 2));
    let normal = select(axis, -axis, face >= 3);
    let quad = array(0u, 1, 2, 2, 1, 3)[index % 6];
    let across = vec2f(vec2u(quad & 1, quad >> 1)) * 2.0 - 1.0;
    let world = centre + half_size * (normal + across.x * axis.yzx + across.y * axis.zxy);
    return Point(view * vec4f(world, 1.0), world, normal);
}

@fragment
fn shade(point: Point) -> @location(0) vec4f {
    let in_map = light * vec4f(point.world, 1.0);
    let visible = textureSampleCompare(shadow_map, closer, in_map.xy * vec2f(0.5, -0.5) + 0.5, in_map.z);
    let to_sun = -normalize(transpose(light)[2].xyz);
    let albedo = select(vec3f(0.8), vec3f(0.9, 0.3, 0.1), point.world.y > 0.5);
    return vec4f(albedo * (0.1 + visible * max(dot(point.normal, to_sun), 0.0)), 1.0);
}
