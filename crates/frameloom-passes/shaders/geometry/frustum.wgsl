fn is_visible(box: Footprint) -> bool {
    return box.is_in_frustum;
}
