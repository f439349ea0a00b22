// One step of a bitonic sort: a thread for each two pairs. Values break ties, which makes it stable.

struct Step {
    // The length of the stretches that are being merged, and the distance between the compared pairs.
    stretch: u32,
    apart: u32,
}

@group(0) @binding(0) var<uniform> current: Step;
@group(0) @binding(1) var<storage, read_write> pairs: array<vec2u>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let low = 2u * id.x - (id.x & (current.apart - 1u));
    let a = pairs[low];
    let b = pairs[low + current.apart];
    let falls = select(a.x > b.x, a.y > b.y, a.x == b.x);
    if falls == ((low & current.stretch) == 0u) {
        pairs[low] = b;
        pairs[low + current.apart] = a;
    }
}
