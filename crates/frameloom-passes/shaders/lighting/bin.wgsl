@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var<uniform> light_count: u32;
@group(0) @binding(2) var<storage> lights: array<Light>;
@group(0) @binding(3) var<storage, read_write> light_bins: array<u32>;

// A plane in view space, positive on the side of `axis` that lies past `fraction` of the view.
fn boundary(axis: u32, fraction: f32) -> vec4f {
    if axis == 2 {
        return vec4f(0.0, 0.0, -1.0, -camera.near * pow(camera.far / camera.near, fraction));
    }
    let rows = transpose(camera.projection);
    let plane = select(rows[0], -rows[1], axis == 1) - (fraction * 2.0 - 1.0) * rows[3];
    return plane / length(plane.xyz);
}

@compute @workgroup_size(BINS)
fn bin(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) bin: u32) {
    let word = group.x;
    let axis = group.y;
    let start = boundary(axis, f32(bin) / f32(BINS));
    let end = boundary(axis, f32(bin + 1) / f32(BINS));
    var bits = 0u;
    for (var index = word * 32; index < min(word * 32 + 32, light_count); index++) {
        let center = camera.view * vec4f(lights[index].position, 1.0);
        let range = lights[index].range;
        if range < 0.0 || (dot(start, center) > -range && dot(end, center) < range) {
            bits |= 1u << (index % 32);
        }
    }
    light_bins[(word * 3 + axis) * BINS + bin] = bits;
}
