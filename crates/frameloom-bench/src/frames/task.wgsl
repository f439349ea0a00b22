var<task_payload> first_corner: u32;

// Only the payload tells a mesh workgroup which triangle is its own. The width adds 0, and binds the parameters here too.
@task @payload(first_corner) @workgroup_size(1)
fn launch(@builtin(workgroup_id) group: vec3u) -> @builtin(mesh_task_size) vec3u {
    first_corner = group.x * 3u + params.width / 65536u;
    return vec3u(1);
}

@mesh(half) @payload(first_corner) @workgroup_size(1) fn place() {
    make_half(first_corner);
}
