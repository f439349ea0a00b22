struct Corner {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let position = array(vec2f(0.0, 0.8), vec2f(-0.8, -0.8), vec2f(0.8, -0.8))[index];
    return Corner(vec4f(position, 0.0, 1.0), vec3f(vec3u(index) == vec3u(0, 1, 2)));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    return vec4f(corner.color, 1.0);
}
