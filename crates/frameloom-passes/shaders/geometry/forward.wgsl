fn lit(fragment: Fragment, is_front: bool) -> vec4f {
    let surface = evaluate(fragment, is_front);
    return vec4f(shade(surface, camera.position + fragment.offset, fragment.clip.xy / camera.size), surface.alpha);
}

@fragment
fn opaque(fragment: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    return vec4f(lit(fragment, is_front).rgb, 1.0);
}

@fragment
fn blended(fragment: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = lit(fragment, is_front);
    return vec4f(color.rgb, saturate(color.a));
}
