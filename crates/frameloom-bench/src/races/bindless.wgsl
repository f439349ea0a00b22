enable wgpu_binding_array;

@group(0) @binding(0) var<uniform> params: vec4u;
@group(0) @binding(1) var<storage, read_write> draws: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> count: atomic<u32>;

// Another quarter of the objects is hidden in each frame.
@compute @workgroup_size(64) fn cull(@builtin(global_invocation_id) id: vec3u) {
    if (id.x + params.x) % 4u != 0u {
        draws[atomicAdd(&count, 1u)] = vec4u(3u, 1u, 3u * id.x, 0u);
    }
}

@group(0) @binding(3) var textures: binding_array<texture_2d<f32>>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) object: u32,
}

// Each object covers one pixel of 64 by 64.
@vertex fn place(@builtin(vertex_index) index: u32) -> Corner {
    let object = index / 3u;
    let at = vec2f(vec2u(object % 64u, object / 64u)) + vec2f(vec2u((index % 3u) & 1u, (index % 3u) >> 1u)) * 1.5;
    return Corner(vec4f(at / 32.0 - 1.0, 0.0, 1.0), object);
}

@fragment fn main(corner: Corner) -> @location(0) vec4f {
    return textureLoad(textures[corner.object], vec2u(), 0);
}
