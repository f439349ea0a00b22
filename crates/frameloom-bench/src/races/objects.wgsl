struct Object {
    transform: mat4x4f,
    color: vec4f,
}

@group(0) @binding(0) var<uniform> object: Object;

@vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return object.transform * vec4f(vec2f(vec2u(index & 1u, index >> 1u)), 0.0, 1.0);
}

@fragment fn main() -> @location(0) vec4f {
    return object.color;
}
