//! The mistakes that random frames hold, found without the planner, so that a false refusal cannot hide among them.

use crate::support::*;

/// Whether a scene is planned, of which only the last node may be wrong. Panics if the planner's verdict is mistaken.
pub fn is_rightly_accepted(scene: &Scene) -> bool {
    let mistakes = mistakes(scene);
    match plan(&scene.frame, Optimizations::NONE, &scene.device) {
        Ok(_) => {
            assert!(mistakes.is_empty(), "accepted in spite of {mistakes:?}: {scene:?}");
            true
        }
        Err(PlanError::MissingUsage { node, .. }) if needs_more_of_a_surface(scene, node) => false,
        Err(error) => {
            let message = error.to_string();
            assert!(mistakes.iter().any(|words| message.contains(words)), "{message}, but {mistakes:?}: {scene:?}");
            false
        }
    }
}

/// A surface can only be drawn to. Other uses are fine only of versions that a later node replaces.
fn needs_more_of_a_surface(scene: &Scene, node: NodeId) -> bool {
    let nodes = &scene.frame.nodes;
    nodes[node].accesses.iter().any(|access| {
        let replaces = |node: &Node| {
            let mut writes = node.accesses.iter().filter(|other| other.resource == access.resource);
            !node.skippable && writes.any(|other| other.role.is_attachment() && other.role.write() != Some(KEEP))
        };
        let is_surface = scene.frame.resources[access.resource].lifetime == SURFACE;
        is_surface && !access.role.is_attachment() && !nodes[node..].iter().any(replaces)
    })
}

/// Words of the error for each mistake of the last node.
fn mistakes(scene: &Scene) -> Vec<&'static str> {
    let node = scene.frame.nodes.last().unwrap();
    let mut found = Vec::new();
    let mut note = |is_wrong: bool, words| found.extend(is_wrong.then_some(words));
    note(node.kind.is_render() && !node.accesses.iter().any(|access| access.role.is_attachment()), "no attachment");
    for (index, access) in node.accesses.iter().enumerate() {
        of_access(scene, node, access, &mut note);
        for earlier in &node.accesses[..index] {
            of_attachments(scene, earlier, access, &mut note);
            of_one_resource(scene, node, earlier, access, &mut note);
        }
    }
    found
}

fn texture<'a>(scene: &'a Scene, access: &Access) -> Option<(&'a TextureShape, TextureFormat)> {
    let texture = scene.frame.resources[access.resource].shape.texture()?;
    Some((texture, access.view_format.unwrap_or(texture.format)))
}

fn shares_slices(a: &Access, b: &Access) -> bool {
    let overlap = |a: &std::ops::Range<u32>, b: &std::ops::Range<u32>| a.start < b.end && b.start < a.end;
    (a.resource, a.previous) == (b.resource, b.previous)
        && overlap(&a.part.mips, &b.part.mips)
        && overlap(&a.part.layers, &b.part.layers)
}

fn shares_texels(a: &Access, b: &Access) -> bool {
    shares_slices(a, b) && (a.part.aspect == b.part.aspect || [a, b].iter().any(|one| one.part.aspect == Aspect::All))
}

fn of_access(scene: &Scene, node: &Node, access: &Access, note: &mut impl FnMut(bool, &'static str)) {
    let (role, nodes) = (&access.role, &scene.frame.nodes);
    let starts_empty = matches!(
        scene.frame.resources[access.resource].lifetime,
        Lifetime::Transient | Lifetime::History | Lifetime::Cached { dirty: true } | SURFACE
    );
    let mut earlier = nodes[..nodes.len() - 1].iter().flat_map(|node| &node.accesses);
    let written = earlier.any(|other| other.role.write().is_some() && shares_texels(other, access));
    let required = role.write().is_none() && !access.previous && (!access.optional || role.is_attachment());
    note(required && starts_empty && !written, "before anything has written it");
    note(access.previous && role.write().is_some(), "last frame's version is read-only");
    note(*role == Role::Vertex && matches!(node.kind, NodeKind::Dispatch | NodeKind::RawCompute), "node has none");
    if let Role::Resolve { slot } = *role {
        let has_source = |other: &Access| matches!(other.role, Role::Color { slot: own, .. } if own == slot);
        note(!node.accesses.iter().any(has_source), "has no colour attachment");
    }
    let Some((texture, format)) = texture(scene, access) else {
        return note(matches!(role, Role::Sampled { .. }), "it is a buffer");
    };
    let allowed = format.guaranteed_format_features(Features::empty()).allowed_usages;
    note(!allowed.contains(role.usage().texture), "does not allow that");
    let is_slice = matches!(role, Role::Color { write: Write::Keep, .. });
    note(role.is_attachment() && texture.dimension == TextureDimension::D3 && !is_slice, "neither 2D nor a slice");
    if texture.samples > 1 {
        note(matches!(role, Role::StorageRead | Role::StorageWrite { .. }), "it is multisampled");
        let resolves = matches!(role, Role::CopySource | Role::Sampled { multisampled: false, .. });
        note(resolves && format.is_depth_stencil_format(), "cannot resolve depth");
    }
}

fn of_attachments(scene: &Scene, a: &Access, b: &Access, note: &mut impl FnMut(bool, &'static str)) {
    let both = texture(scene, a).zip(texture(scene, b)).filter(|_| a.role.is_attachment() && b.role.is_attachment());
    let Some(((first, first_format), (second, second_format))) = both else { return };
    note(first.size.width >> a.part.mips.start != second.size.width >> b.part.mips.start, "the same size");
    if let (Role::Color { slot: source, .. }, Role::Resolve { slot }) = (&a.role, &b.role) {
        note(source == slot && first_format != second_format, "resolve into the same format");
    }
}

fn of_one_resource(scene: &Scene, node: &Node, a: &Access, b: &Access, note: &mut impl FnMut(bool, &'static str)) {
    let writes = [a, b].map(|access| access.role.write().is_some());
    if !shares_slices(a, b) {
        return;
    }
    if !shares_texels(a, b) || writes == [false; 2] {
        note(node.kind == NodeKind::Copy && writes[0] != writes[1], "go through a buffer");
        let can_bind_attached = scene.device.downlevel.contains(DownlevelFlags::READ_ONLY_DEPTH_STENCIL);
        return note(a.role.is_attachment() != b.role.is_attachment() && !can_bind_attached, "that is attached");
    }
    if writes == [true; 2] {
        let one_binding_twice = a.role == b.role && matches!(a.role, Role::StorageWrite { write: KEEP, .. });
        return note(!one_binding_twice, "writes that part twice");
    }
    let (write, read) = if writes[0] { (&a.role, &b.role) } else { (&b.role, &a.role) };
    let keeps = write.write() == Some(KEEP);
    let reads_own_writes = matches!(write, Role::StorageWrite { write: Write::Overwrite { .. }, reads: true });
    let gets_a_copy = write.is_attachment() && matches!(node.kind, NodeKind::Pixel(_));
    note(read.is_attachment(), "attaches it read-only");
    note((keeps && !gets_a_copy) || reads_own_writes, "also keeps or blends into");
    note(!keeps && node.skippable, "instead of making it skippable");
}
