// Depth alone, from the camera or from the sun.

// The camera's uniform is reused for a cascade, with only `view_projection` meaningful.
@vertex
fn place_solid(@location(0) position: vec3f, @location(5) instance: u32) -> @builtin(position) @invariant vec4f {
    return camera.view_projection * world_position(position, instance);
}

@fragment
fn mask(fragment: Fragment) {
    cut_out(base_color(fragment).a);
}
