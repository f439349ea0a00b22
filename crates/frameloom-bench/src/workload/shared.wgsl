// Each pass has a cell of a 16 by 16 grid, and also draws over part of the next cells, so that order matters.
@vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let at = vec2u(params.y % 16u, params.y / 16u % 16u) * 4u + vec2u(index & 1u, index >> 1u) * vec2u(12, 6);
    return vec4f(vec2f(at) / 32.0 - 1.0, 0.0, 1.0);
}

@fragment fn main() -> @location(0) vec4f {
    return vec4f(vec4u(params.x, params.y, params.x + params.y, 255) & vec4u(255)) / 255.0;
}
