// Velocity is in grid cells a frame, with y pointing down.
@group(0) @binding(0) var velocity: texture_2d<f32>;
@group(0) @binding(1) var field: texture_2d<f32>;
@group(0) @binding(2) var pressure: texture_2d<f32>;
@group(0) @binding(3) var divergence: texture_2d<f32>;
@group(0) @binding(4) var smoothly: sampler;
@group(0) @binding(5) var<uniform> source: vec2f;

// One channel of the cells to the left, to the right, above and below.
fn neighbours(grid: texture_2d<f32>, at: vec4f, channel: u32) -> vec4f {
    let cell = vec2i(at.xy);
    let low = max(cell - 1, vec2i(0));
    let high = min(cell + 1, vec2i(textureDimensions(grid)) - 1);
    return vec4f(
        textureLoad(grid, vec2i(low.x, cell.y), 0)[channel],
        textureLoad(grid, vec2i(high.x, cell.y), 0)[channel],
        textureLoad(grid, vec2i(cell.x, low.y), 0)[channel],
        textureLoad(grid, vec2i(cell.x, high.y), 0)[channel],
    );
}

@fragment
fn advect(@location(0) uv: vec2f) -> @location(0) vec4f {
    let moved = textureSample(velocity, smoothly, uv).xy / vec2f(textureDimensions(velocity));
    return 0.995 * textureSample(field, smoothly, uv - moved);
}

@fragment
fn emit(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    return max(textureLoad(field, vec2i(at.xy), 0), vec4f(1.0 - smoothstep(0.03, 0.05, distance(uv, source))));
}

@fragment
fn lift(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    return textureLoad(velocity, vec2i(at.xy), 0) - vec4f(0.0, 0.08 * textureSample(field, smoothly, uv).r, 0.0, 0.0);
}

@fragment
fn measure(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let x = neighbours(velocity, at, 0);
    let y = neighbours(velocity, at, 1);
    return vec4f(0.5 * (x[1] - x[0] + y[3] - y[2]));
}

@fragment
fn relax(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(0.25 * (dot(neighbours(pressure, at, 0), vec4f(1.0)) - textureLoad(divergence, vec2i(at.xy), 0).r));
}

@fragment
fn subtract(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let around = neighbours(pressure, at, 0);
    return textureLoad(velocity, vec2i(at.xy), 0) - 0.5 * vec4f(around.yw - around.xz, 0.0, 0.0);
}

@fragment
fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let smoke = textureLoad(field, vec2i(at.xy), 0).r;
    return vec4f(pow(vec3f(smoke), vec3f(1.0, 2.0, 4.0)), 1.0);
}
