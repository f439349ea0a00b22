struct Look {
    corner: vec2f,
    extent: vec2f,
    pixels: vec2f,
    range: vec2f,
    channel: u32,
    slice: u32,
    fit_range: u32,
    encode: u32,
}

@group(0) @binding(0) var<uniform> look: Look;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat, either) range: vec2f,
}

// `at` runs from 0 to 1 over the part that is shown.
fn shown(at: vec2f) -> vec3f {
    let size = source_size();
    let xy = min(vec2u((look.corner + at * look.extent) * vec2f(size)), size - 1u);
    let texel = vec4f(source_load(xy, look.slice, look.slice));
    return select(vec3f(texel[max(look.channel, 1u) - 1u]), texel.rgb, look.channel == 0u);
}

fn is_finite(value: vec3f) -> bool {
    return all((bitcast<vec3u>(value) & vec3u(0x7f800000u)) != vec3u(0x7f800000u));
}

// The least and the greatest of a grid of texels. Three vertices find it, which needs no compute pass.
fn fitted() -> vec2f {
    var range = vec2f(1e30, -1e30);
    for (var cell = 0u; cell < 1024u; cell++) {
        let value = shown((vec2f(vec2u(cell % 32u, cell / 32u)) + 0.5) / 32.0);
        if is_finite(value) {
            range = vec2f(min(min(range.x, value.r), min(value.g, value.b)), max(max(range.y, value.r), max(value.g, value.b)));
        }
    }
    return select(look.range, range, range.x < range.y);
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    var range = look.range;
    if look.fit_range != 0u {
        range = fitted();
    }
    return Corner(vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0), range);
}

@fragment
fn show(in: Corner) -> @location(0) vec4f {
    var sum = vec3f();
    for (var tap = 0u; tap < 4u; tap++) {
        let value = shown((in.position.xy + vec2f(vec2u(tap & 1u, tap >> 1u)) * 0.5 - 0.25) / look.pixels);
        if !is_finite(value) {
            return vec4f(1.0, 0.0, 1.0, 1.0);
        }
        sum += saturate((value - in.range.x) / (in.range.y - in.range.x));
    }
    let mean = sum / 4.0;
    let srgb = select(1.055 * pow(mean, vec3f(1.0 / 2.4)) - 0.055, mean * 12.92, mean < vec3f(0.0031308));
    return vec4f(select(mean, srgb, look.encode != 0u), 1.0);
}
