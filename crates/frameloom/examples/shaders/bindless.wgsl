enable wgpu_binding_array;

struct Lamp {
    center: vec2f,
    radius: f32,
}

struct Arguments {
    vertices: u32,
    instances: u32,
    first_vertex: u32,
    first_instance: u32,
}

@group(0) @binding(0) var<uniform> lamp: Lamp;
@group(0) @binding(1) var<storage, read_write> draws: array<Arguments>;
@group(0) @binding(2) var<storage, read_write> count: atomic<u32>;

fn origin(tile: u32) -> vec2f {
    return vec2f(vec2u(tile % 32, tile / 32));
}

@compute @workgroup_size(64)
fn cull(@builtin(global_invocation_id) id: vec3u) {
    if distance(origin(id.x), lamp.center) < lamp.radius {
        draws[atomicAdd(&count, 1)] = Arguments(6, 1, 6 * id.x, 0);
    }
}

@group(0) @binding(3) var textures: binding_array<texture_2d<f32>>;
@group(0) @binding(4) var nearest: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) tile: u32,
}

@vertex
fn square(@builtin(vertex_index) index: u32) -> Corner {
    let corner = array(0u, 1, 2, 2, 1, 3)[index % 6];
    let uv = vec2f(vec2u(corner & 1, corner >> 1));
    let at = (origin(index / 6) + uv) / 16.0 - 1.0;
    return Corner(vec4f(at.x, -at.y, 0.0, 1.0), uv, index / 6);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    return textureSample(textures[corner.tile], nearest, corner.uv);
}
