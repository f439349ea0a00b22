@group(0) @binding(1) var source: texture_2d<f32>;

// It reads another pixel, so that it cannot fuse, and loses nothing, so that every pass shows in the result.
@fragment fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = textureLoad(source, (vec2u(position.xy) + vec2u(1, 3)) % 64u, 0);
    let codes = vec4u(round(texel * 255.0)).yzwx * 3u + vec4u(params.x, params.y, vec2u(position.xy));
    return vec4f(codes & vec4u(255)) / 255.0;
}
