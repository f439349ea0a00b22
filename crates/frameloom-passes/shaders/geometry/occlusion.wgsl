@group(0) @binding(6) var hiz: texture_2d<f32>;

fn is_hidden(box: Footprint) -> bool {
    if !box.is_past_near_plane {
        return false;
    }
    let top_left = ndc_to_uv(vec2f(box.lowest.x, box.highest.y)) * camera.size - 1.0;
    let bottom_right = ndc_to_uv(vec2f(box.highest.x, box.lowest.y)) * camera.size + 1.0;
    let low = vec2u(clamp(top_left, vec2f(), camera.size));
    let high = vec2u(clamp(bottom_right, vec2f(), camera.size));
    // The level at which the box spans about four texels. A texel of level 0 is two pixels wide.
    let span = max(high.x - low.x, high.y - low.y);
    let level = min(firstLeadingBit((span / 4) | 1), textureNumLevels(hiz) - 1);
    // Not `textureDimensions(hiz, level)`: lavapipe gives neighbouring threads the same answer.
    let edge = max(textureDimensions(hiz) >> vec2u(level), vec2u(1)) - 1;
    let first = min(low >> vec2u(level + 1), edge);
    let last = min(high >> vec2u(level + 1), edge);
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            if box.highest.z * 1.0001 >= textureLoad(hiz, vec2i(vec2u(x, y)), i32(level)).r {
                return false;
            }
        }
    }
    return true;
}

fn is_visible(box: Footprint) -> bool {
    return box.is_in_frustum && !is_hidden(box);
}
