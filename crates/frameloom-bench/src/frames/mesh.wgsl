struct Triangle { @builtin(triangle_indices) corners: vec3u }

struct Mesh {
    @builtin(vertex_count) corner_count: u32,
    @builtin(primitive_count) triangle_count: u32,
    @builtin(vertices) corners: array<In, 3>,
    @builtin(primitives) triangles: array<Triangle, 1>,
}

var<workgroup> half: Mesh;

// Each workgroup makes one of the rectangle's two triangles.
@mesh(half) @workgroup_size(1) fn place(@builtin(workgroup_id) group: vec3u) {
    half.corner_count = 3u;
    half.triangle_count = 1u;
    for (var index = 0u; index < 3u; index++) {
        half.corners[index] = In(corner(group.x * 3u + index, WHOLE));
    }
    half.triangles[0].corners = vec3u(0, 1, 2);
}
