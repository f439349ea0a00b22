// One level of the depth pyramid: the farthest depth of the texels below.

@group(0) @binding(0) var finer: texture_2d<f32>;
@group(0) @binding(1) var coarser: texture_storage_2d<r32float, write>;

@compute @workgroup_size(8, 8)
fn reduce(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(coarser);
    if any(id.xy >= size) {
        return;
    }
    // Halving rounds down, so the last texel of a row or column takes in what is left over.
    let edge = textureDimensions(finer) - 1;
    let first = min(id.xy * 2, edge);
    let last = select(min(first + 1, edge), edge, id.xy == size - 1);
    var farthest = 1.0;
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            farthest = min(farthest, textureLoad(finer, vec2i(vec2u(x, y)), 0).r);
        }
    }
    textureStore(coarser, vec2i(id.xy), vec4f(farthest));
}
