@group(0) @binding(1) var<storage, read_write> words: array<u32, 4096>;

@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    words[id.x] = words[id.x] * 747796405u + params.x + params.y * id.x;
}
