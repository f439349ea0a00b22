// A workgroup lists the visible instances of a batch, or of a part of its mesh, in order, and writes the draw.
// The file joined to this one defines `is_visible`.

struct Batch {
    center: vec3f,
    first_member: u32,
    half_size: vec3f,
    member_count: u32,
    index_count: u32,
    first_index: u32,
    base_vertex: i32,
}

struct Draw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

// Only `view_projection` and `size` are read.
@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(7) var<uniform> draw_count: u32;
@group(0) @binding(1) var<storage> instances: array<mat3x4f>;
@group(0) @binding(2) var<storage> batches: array<Batch>;
@group(0) @binding(3) var<storage> members: array<u32>;
@group(0) @binding(4) var<storage, read_write> draws: array<Draw>;
// Atomic, because each visible part of a mesh stores the same instance in the same place.
@group(0) @binding(5) var<storage, read_write> visible: array<atomic<u32>>;

const THREADS = 64u;
var<workgroup> votes: array<atomic<u32>, 2>;

// An instance's box on the screen.
struct Footprint {
    is_in_frustum: bool,
    // Only if so do `lowest` and `highest`, in device coordinates, mean anything.
    is_past_near_plane: bool,
    lowest: vec3f,
    highest: vec3f,
}

fn footprint(batch: Batch, instance: u32) -> Footprint {
    var result = Footprint(false, true, vec3f(1e30), vec3f(-1e30));
    var all_below = vec3(true);
    var all_above = vec3(true);
    // A little room, so that rounding never culls what the rasteriser would draw.
    let half_size = batch.half_size + length(batch.half_size) * 1e-3;
    for (var corner = 0u; corner < 8; corner++) {
        let signs = vec3f((vec3u(corner) >> vec3u(0, 1, 2)) & vec3u(1)) * 2.0 - 1.0;
        let world = vec4f(batch.center + half_size * signs, 1.0) * instances[instance];
        let clip = camera.view_projection * vec4f(world, 1.0);
        all_below &= clip.xyz < vec3f(-clip.w, -clip.w, 0.0);
        all_above &= clip.xyz > vec3f(clip.w);
        result.is_past_near_plane &= clip.w > 0.0 && clip.z < clip.w;
        result.lowest = min(result.lowest, clip.xyz / clip.w);
        result.highest = max(result.highest, clip.xyz / clip.w);
    }
    result.is_in_frustum = !any(all_below | all_above);
    return result;
}

// Appends the instances of the threads that keep theirs to the list at `end`, and returns how many they are.
fn append(thread: u32, keep: bool, instance: u32, end: u32) -> u32 {
    let bit = 1u << (thread % 32);
    if keep {
        atomicOr(&votes[thread / 32], bit);
    }
    workgroupBarrier();
    let kept = vec2u(atomicLoad(&votes[0]), atomicLoad(&votes[1]));
    let earlier = countOneBits(kept & select(vec2u(bit - 1, 0), vec2u(~0u, bit - 1), thread >= 32));
    workgroupBarrier();
    if keep {
        atomicStore(&visible[end + earlier.x + earlier.y], instance);
        atomicAnd(&votes[thread / 32], ~bit);
    }
    return countOneBits(kept.x) + countOneBits(kept.y);
}

@compute @workgroup_size(THREADS)
fn cull(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = group.y * groups.x + group.x;
    if index >= draw_count {
        return;
    }
    let batch = batches[index];
    var count = 0u;
    for (var start = 0u; start < batch.member_count; start += THREADS) {
        let instance = members[batch.first_member + min(start + thread, batch.member_count - 1)];
        let keep = start + thread < batch.member_count && is_visible(footprint(batch, instance));
        count += append(thread, keep, instance, batch.first_member + count);
    }
    if thread == 0 {
        draws[index] = Draw(batch.index_count, count, batch.first_index, batch.base_vertex, 0);
    }
}
