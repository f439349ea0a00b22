// Each record is an element's index followed by its words.
struct Changes { stride: u32, words: u32, records: array<u32> }

@group(0) @binding(0) var<storage> changes: Changes;
@group(0) @binding(1) var<storage, read_write> elements: array<u32>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = id.x; i < changes.words; i += groups.x * 64u) {
        let record = i / changes.stride * (changes.stride + 1u);
        let word = i % changes.stride;
        elements[changes.records[record] * changes.stride + word] = changes.records[record + 1u + word];
    }
}
