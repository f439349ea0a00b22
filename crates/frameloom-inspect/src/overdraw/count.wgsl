// Joined with `fingerprint(pixel)`, a hash of all that a node's targets hold at a pixel of the output, and with
// `start(pixel)`, the same hash from before the node.

@group(0) @binding(0) var counts: texture_storage_2d<r32uint, read_write>;
@group(0) @binding(1) var snapshot: texture_storage_2d<r32uint, write>;
@group(0) @binding(2) var before: texture_2d<u32>;

// Each round is a bijection of the channel, so a change to one channel always changes the hash.
fn mixed(hash: u32, texel: vec4u) -> u32 {
    var state = hash;
    for (var channel = 0; channel < 4; channel++) {
        state = (state ^ texel[channel]) * 0x9e3779b1u;
        state ^= state >> 15u;
    }
    return state;
}

// The texel under the middle of an output pixel.
fn under(pixel: vec2u, output: vec2u, size: vec2u) -> vec2u {
    return (2u * pixel + 1u) * size / (2u * output);
}

fn touch(pixel: vec2u) {
    textureStore(counts, pixel, textureLoad(counts, pixel) + 1u);
}

@compute @workgroup_size(16, 8)
fn remember(@builtin(global_invocation_id) id: vec3u) {
    let output = textureDimensions(snapshot);
    if all(id.xy < output) {
        textureStore(snapshot, id.xy, vec4u(fingerprint(id.xy, output)));
    }
}

@compute @workgroup_size(16, 8)
fn compare(@builtin(global_invocation_id) id: vec3u) {
    let output = textureDimensions(counts);
    if all(id.xy < output) && fingerprint(id.xy, output) != start(id.xy) {
        touch(id.xy);
    }
}

@compute @workgroup_size(16, 8)
fn cover(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(counts)) {
        touch(id.xy);
    }
}
