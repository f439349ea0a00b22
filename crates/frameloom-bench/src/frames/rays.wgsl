@group(0) @binding(97) var scene: acceleration_structure;

fn hits(at: vec2f) -> bool {
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(0u, 0xffu, 0.0, 2.0, vec3f(at, -1.0), vec3f(0.0, 0.0, 1.0)));
    while rayQueryProceed(&query) {}
    return rayQueryGetCommittedIntersection(&query).kind != RAY_QUERY_INTERSECTION_NONE;
}
