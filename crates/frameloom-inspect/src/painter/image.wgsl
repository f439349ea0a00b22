@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;

fn texel(uv: vec2f) -> vec4f {
    return textureSampleLevel(image, image_sampler, uv, 0.0);
}
