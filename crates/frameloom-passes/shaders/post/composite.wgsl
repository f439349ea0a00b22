struct Placement {
    // The rectangle's corners, in the target's uv.
    start: vec2f,
    end: vec2f,
    // The source's uv at `end`.
    shown: vec2f,
}

@group(0) @binding(0) var<uniform> placement: Placement;
@group(0) @binding(1) var color: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) vertex: u32) -> Corner {
    var corners = array(vec2f(0, 0), vec2f(1, 0), vec2f(0, 1), vec2f(0, 1), vec2f(1, 0), vec2f(1, 1));
    let at = mix(placement.start, placement.end, corners[vertex]);
    return Corner(vec4f(uv_to_ndc(at), 0.0, 1.0), corners[vertex] * placement.shown);
}

@fragment
fn main(in: Corner) -> @location(0) vec4f {
    return textureSampleLevel(color, bilinear, in.uv, 0.0);
}
