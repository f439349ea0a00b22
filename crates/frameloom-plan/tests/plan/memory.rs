//! Memoryless textures, shared allocations and heaps.

use crate::support::*;

const TEXTURE: u64 = 64 * 64 * 4;

#[test]
fn memoryless_depth_becomes_ordinary_once_it_is_sampled() {
    let mut scene = Scene::new();
    let (z, output) = (scene.texture("z", Depth32Float), scene.output());
    scene.draw("scene", &[(z, depth(CLEAR)), (output, color(CLEAR))]);
    assert_eq!((scene.plan().allocations[0].backing, scene.report().memory.allocated), (Backing::Memoryless, 0));
    scene.device.tile_based = false;
    assert_eq!(scene.report().memory.allocated, TEXTURE);
    scene.show(&[z]);
    assert_eq!(scene.plan().allocations[0].backing, Backing::Transient);
    assert_eq!(scene.report().allocations[0].tenants[0].reason, "show samples z");
}

#[test]
fn textures_share_only_when_they_are_really_compatible() {
    let shared = |change: fn(&mut TextureShape), second: Role| {
        let mut scene = Scene::new();
        let [a, b] = scene.textures(["a", "b"]);
        change(scene.shape(b));
        for (texture, role) in [(a, color(CLEAR)), (b, second)] {
            let kind = if role.is_attachment() { NodeKind::Draw } else { NodeKind::Dispatch };
            let part = &mut scene.node("make", kind, &[(texture, role)]).accesses[0].part;
            (part.mips, part.layers) = (0..1, 0..1);
            scene.show(&[texture]);
        }
        let report = scene.report();
        report.resources[b].allocations[0] == report.resources[a].allocations[0]
    };
    assert!(shared(|_| {}, color(CLEAR)));
    assert!(!shared(|_| {}, storage(OVERWRITE)));
    assert!(!shared(|shape| shape.mips = 2, color(CLEAR)));
    assert!(!shared(|shape| shape.size.depth_or_array_layers = 2, color(CLEAR)));
    assert!(!shared(|shape| shape.view_format = Some(Rgba8UnormSrgb), color(CLEAR)));
    assert!(!shared(|shape| shape.dimension = TextureDimension::D3, storage(OVERWRITE)));
}

#[test]
fn a_long_chain_of_dispatches_is_one_pass_on_two_textures() {
    for mut scene in [Scene::new(), Scene::native()] {
        let [field] = scene.textures(["field"]);
        scene.dispatch("seed", &[(field, storage(OVERWRITE))]);
        for _ in 0..50 {
            scene.dispatch("relax", &[(field, storage(OVERWRITE)), (field, SAMPLE)]);
        }
        scene.show(&[field]);
        let report = scene.report();
        assert_eq!((report.steps.len(), report.allocations.len(), report.memory.allocated), (2, 3, 2 * TEXTURE));
    }
}

#[test]
fn a_texture_that_is_also_storage_is_discarded_only_where_wgpu_does_not_see_it() {
    for kind in [NodeKind::RawRender, NodeKind::Draw] {
        let mut scene = Scene::native();
        let ([mask], output) = (scene.textures(["mask"]), scene.output());
        scene.dispatch("fill", &[(mask, storage(OVERWRITE))]);
        scene.node("draw", kind.clone(), &[(mask, slot(0, KEEP)), (output, slot(1, KEEP))]);
        let reason =
            if kind.is_raw() { Reason::HiddenClear(mask, LazyClear::AfterDiscard) } else { Reason::Unread(mask) };
        assert_eq!(attachments(&scene.plan(), 1)[0].store_reason, reason);
    }
}

/// Textures of many sizes, each of which is read by the next pass and by one a few passes on.
fn mixed_chain(length: usize) -> Scene {
    let mut scene = Scene::native();
    for index in 0..length {
        let texture = scene.texture("t", [Rgba8Unorm, Rgba16Float, R8Unorm][index % 3]);
        scene.shape(texture).size.width = 16 * (1 + (index as u32 * 7) % 11);
        let inputs = [1, 2 + index % 4].into_iter().filter_map(|back| index.checked_sub(back));
        let accesses: Vec<_> = inputs.map(|input| (input, SAMPLE)).chain([(texture, color(OVERWRITE))]).collect();
        scene.pixel("p", &accesses);
    }
    scene.show(&[length - 1]);
    scene
}

#[test]
fn a_heap_packs_any_formats_and_sizes_close_to_the_peak() {
    for length in [10, 40, 100, 400] {
        let report = mixed_chain(length).report();
        let MemoryReport { allocated, peak_live, .. } = report.memory;
        assert_eq!(report.heaps.len(), 1);
        assert!(allocated <= peak_live + peak_live / 20, "{length} textures: {allocated} against {peak_live}");
    }
}

#[test]
fn a_heap_is_never_larger_than_every_driver_allows() {
    for count in [6, 600] {
        let mut scene = Scene::native();
        let textures: Vec<_> = (0..count).map(|_| scene.texture("huge", Rgba16Float)).collect();
        for &texture in &textures {
            scene.shape(texture).size = Extent3d { width: 8192, height: 6000, depth_or_array_layers: 1 };
            scene.draw("fill", &[(texture, color(CLEAR))]);
        }
        scene.show(&textures);
        assert_eq!(scene.report().heaps, vec![2 * 8192 * 6000 * 8; count / 2]);
    }
}

#[test]
fn a_little_memory_is_spent_to_save_hand_overs_between_wgpu_steps() {
    let hand_overs = |kind: NodeKind| {
        let mut scene = Scene::native();
        let [first, tiny, second] = scene.textures(["first", "tiny", "second"]);
        let list = scene.buffer("list");
        scene.shape(tiny).size.width = 1;
        scene.node("first", kind.clone(), &[(first, color(CLEAR))]);
        scene.dispatch("reduce", &[(list, storage(OVERWRITE)), (first, SAMPLE)]);
        scene.node("tiny", kind.clone(), &[(tiny, color(CLEAR)), (list, Role::Uniform)]);
        scene.node("second", kind, &[(second, color(CLEAR)), (tiny, SAMPLE)]);
        scene.show(&[second]);
        let report = scene.report();
        assert!(report.memory.allocated <= report.memory.peak_live * 21 / 20);
        report.allocations.iter().filter(|allocation| allocation.heap.is_some()).count()
    };
    assert_eq!((hand_overs(NodeKind::Draw), hand_overs(NodeKind::RawRender)), (3, 1));
}

#[test]
fn the_device_is_asked_each_question_once() {
    let mut scene = Scene::native();
    let textures = scene.textures(["a", "b", "c"]);
    for texture in textures {
        scene.dispatch("fill", &[(texture, storage(CLEAR))]);
    }
    scene.show(&textures);
    let (formats, sizes) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let format_features = |format| {
        formats.set(formats.get() + 1);
        (scene.device.format_features)(format)
    };
    let requirements = |shape: &TextureShape, usage, input| {
        sizes.set(sizes.get() + 1);
        (NATIVE.requirements)(shape, usage, input)
    };
    let native = Some(NativeCapabilities { requirements: &requirements, ..NATIVE });
    let device = Capabilities { format_features: &format_features, native, ..scene.device.clone() };
    plan(&scene.frame, Optimizations::ALL, &device).unwrap();
    assert_eq!((formats.get(), sizes.get()), (1, 1));
}
