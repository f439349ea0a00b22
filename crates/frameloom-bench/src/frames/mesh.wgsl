struct Triangle { @builtin(triangle_indices) corners: vec3u }

struct Mesh {
    @builtin(vertex_count) corner_count: u32,
    @builtin(primitive_count) triangle_count: u32,
    @builtin(vertices) corners: array<In, 3>,
    @builtin(primitives) triangles: array<Triangle, 1>,
}

var<workgroup> half: Mesh;

// Makes the one of the rectangle's two triangles that starts at this corner. A third has no area.
fn make_half(first: u32) {
    half.corner_count = 3u;
    half.triangle_count = 1u;
    for (var index = 0u; index < 3u; index++) {
        half.corners[index] = In(corner(first + index, WHOLE));
    }
    half.triangles[0].corners = vec3u(0, 1, 2);
}
