struct Targets {
    @location(0) albedo: vec4f,
    @location(1) normal: vec4f,
    @location(2) orm: vec4f,
    @location(3) emissive: vec4f,
}

@fragment
fn store(fragment: Fragment, @builtin(front_facing) is_front: bool) -> Targets {
    let surface = evaluate(fragment, is_front);
    return Targets(
        vec4f(surface.albedo, 1.0),
        vec4f(surface.normal * 0.5 + 0.5, 1.0),
        vec4f(surface.occlusion, surface.roughness, surface.metallic, f32(surface.is_lit)),
        encode_emission(surface.emissive),
    );
}
