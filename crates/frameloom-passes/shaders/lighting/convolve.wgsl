// The sky as a surface of one roughness reflects it. At roughness 1 the weights are the cosine's: diffuse light.

struct Layer {
    roughness: f32,
    rows: f32,
}

@group(0) @binding(0) var<uniform> layer: Layer;
@group(0) @binding(1) var sky: texture_2d<f32>;
@group(0) @binding(2) var sky_sampler: sampler;

const SAMPLES = 128;

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    let normal = panorama_direction(uv, layer.rows);
    let longitude = (uv.x - 0.5) * 2.0 * PI;
    let east = vec3f(cos(longitude), 0.0, -sin(longitude));
    let frame = mat3x3f(east, cross(normal, east), normal);
    let alpha2 = pow(layer.roughness, 4.0);
    var sum = vec4f();
    for (var index = 0; index < SAMPLES; index++) {
        // Microfacet normals on a golden spiral, spread as GGX spreads them.
        let fraction = (f32(index) + 0.5) / f32(SAMPLES);
        let cosine2 = (1.0 - fraction) / (1.0 + (alpha2 - 1.0) * fraction);
        let turn = fract(f32(index) * 0.381966) * 2.0 * PI;
        let facet = frame * vec3f(vec2f(cos(turn), sin(turn)) * sqrt(1.0 - cosine2), sqrt(cosine2));
        let incoming = reflect(-normal, facet);
        sum += vec4f(look_up(sky, sky_sampler, incoming), 1.0) * max(dot(normal, incoming), 0.0);
    }
    return sum / sum.w;
}
