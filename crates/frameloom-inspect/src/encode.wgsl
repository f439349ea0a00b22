// Whether the target takes linear light, as sRGB and float formats do.
override linear_target: bool;

fn encoded(srgb: vec4f) -> vec4f {
    let linear = select(pow((srgb.rgb + 0.055) / 1.055, vec3f(2.4)), srgb.rgb / 12.92, srgb.rgb < vec3f(0.04045));
    return vec4f(select(srgb.rgb, linear, linear_target), srgb.a);
}
