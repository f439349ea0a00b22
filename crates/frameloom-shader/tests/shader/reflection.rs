//! Parsing, constants, entry points and bindings.

use frameloom_shader::{DataKind, Module, Stage};
use wgpu::{BindingType, BufferBindingType, TextureSampleType};

use crate::{binding, forms, fragment, parse};

const COMPUTE: &str = "
    struct Params { direction: vec3f, scale: vec2f }
    struct List { count: atomic<u32>, items: array<vec2f> }
    @group(1) @binding(0) var<uniform> params: Params;
    @group(0) @binding(4) var<storage, read_write> list: List;
    @group(0) @binding(3) var<storage, read_write> only_read: array<f32>;
    @group(0) @binding(2) var<storage, read_write> only_written: array<f32>;
    @group(0) @binding(1) var image: texture_storage_2d<rgba8unorm, write>;
    @group(0) @binding(0) var unused: sampler;
    @id(7) override width: u32 = 8;
    override
        gain: f32;
    override on = false; // override on = 3;
    override shift = -1i;
    var<workgroup> scratch: array<f32, width>;
    fn paint() { textureStore(image, vec2i(shift), vec4f(gain)); }
    @compute @workgroup_size(width, 2) fn step2() {
        list.items[atomicAdd(&list.count, 1u)] = params.scale;
        only_written[0] = only_read[0] + scratch[1];
        if on { paint(); }
    }";

#[test]
fn bindings_are_those_used_in_order_with_what_the_code_does() {
    let module = Module::parse(COMPUTE, &[("gain", 1.0)]).unwrap();
    let entry = module.entry(Stage::Compute, None).unwrap();
    let found: Vec<_> =
        entry.bindings.iter().map(|used| (&*used.name, used.reads, used.writes, used.data_bytes)).collect();
    let expected = [
        ("image", false, true, 0),
        ("only_written", false, true, 4),
        ("only_read", true, false, 4),
        ("list", true, true, 16),
        ("params", true, false, 24),
    ];
    assert_eq!(found, expected);
    let min_binding_size = wgpu::BufferSize::new(32);
    let uniform = BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset: false, min_binding_size };
    assert_eq!(binding(&module, "params").ty, uniform);
    assert!(module.declares("unused") && !module.declares("scratch"));
}

#[test]
fn only_sampled_textures_must_be_filterable() {
    let module = parse(&forms::shader("return tap_twice(t, s, uv) + fetch(other, vec2i());"));
    for (name, filterable, samplers) in [("t", true, &["s"][..]), ("other", false, &[])] {
        let texture = binding(&module, name);
        let wanted = TextureSampleType::Float { filterable };
        assert!(matches!(texture.ty, BindingType::Texture { sample_type, .. } if sample_type == wanted));
        assert_eq!(texture.sampled_with, samplers);
        assert!(texture.reads);
    }
}

#[test]
fn baked_constants_reach_the_text_and_the_reflection() {
    let module = Module::parse(COMPUTE, &[("gain", 1e-9), ("width", 32.0), ("on", 1.0), ("shift", -4.0)]).unwrap();
    assert_eq!(module.wgsl().unwrap().lines().count(), COMPUTE.lines().count());
    assert!(
        module.wgsl().unwrap().contains("f32(1e-9)") && module.wgsl().unwrap().contains("on = true"),
        "{}",
        module.wgsl().unwrap()
    );
    for module in [&parse(module.wgsl().unwrap()), &module] {
        assert_eq!(module.entry(Stage::Compute, Some("step2")).unwrap().workgroup_size, [32, 2, 1]);
    }
}

#[test]
fn wrong_constants_are_errors_that_name_them() {
    for (constants, wanted) in [
        (&[][..], "gain"),
        (&[("gian", 1.0)], "`gian`; the shader has `"),
        (&[("gain", f64::NAN)], "`gain`"),
        (&[("gain", 1.0), ("width", -1.0)], "`width`"),
    ] {
        let error = Module::parse(COMPUTE, constants).unwrap_err();
        assert!(error.message.contains(wanted), "{error}");
    }
}

#[test]
fn an_entry_point_needs_only_the_overrides_that_it_uses() {
    let source = "override a: u32; @id(3) override b: u32; override c = 0u;
        @compute @workgroup_size(a) fn first() {} @compute @workgroup_size(b) fn second() {}
        @compute @workgroup_size(c) fn third() {}";
    let module = Module::parse(source, &[("3", 2.0)]).unwrap();
    let size =
        |name| module.entry(Stage::Compute, name).map(|entry| entry.workgroup_size[0]).map_err(|error| error.message);
    assert_eq!(size(Some("second")), Ok(2));
    assert!(size(Some("first")).unwrap_err().contains("'a'") && size(Some("third")).unwrap_err().contains("positive"));
    assert!(size(None).unwrap_err().contains("several"));
}

#[test]
fn an_entry_point_that_is_missing_or_ambiguous_lists_the_candidates() {
    let module = parse("@fragment fn a() {} @fragment fn b() {}");
    assert!(module.has_stage(Stage::Fragment) && !module.has_stage(Stage::Vertex));
    assert_eq!(module.entry(Stage::Fragment, Some("b")).unwrap().name, "b");
    for name in [None, Some("c")] {
        assert!(module.entry(Stage::Fragment, name).unwrap_err().message.contains("`a`, `b`"));
    }
    assert!(module.entry(Stage::Compute, None).unwrap_err().message.contains("no @compute"));
}

#[test]
fn a_binding_array_is_described_by_its_length_and_one_element() {
    let module = parse(
        "enable wgpu_binding_array; struct Item { tint: vec4f }
         @group(0) @binding(0) var four: binding_array<texture_2d<f32>, 4>;
         @group(0) @binding(1) var<storage> items: binding_array<Item>;
         @group(0) @binding(2) var s: sampler;
         @fragment fn main() -> @location(0) vec4f { return textureSample(four[1], s, vec2f()) * items[2].tint; }",
    );
    let (four, items) = (binding(&module, "four"), binding(&module, "items"));
    assert_eq!((four.count, items.count, items.data_bytes), (Some(4.try_into().ok()), Some(None), 16));
    assert!(matches!(four.ty, BindingType::Texture { sample_type: TextureSampleType::Float { filterable: true }, .. }));
    assert!(four.own_pixel.is_err() && fragment(&module).not_consumer.is_some());
}

#[test]
fn a_layout_has_the_names_offsets_and_strides_of_wgsl() {
    let module = parse(
        "struct Data { count: u32, turn: mat3x3f, taps: array<vec3i, 2> } 
         @group(0) @binding(0) var<uniform> data: Data; var<immediate> gain: f32;
         @fragment fn main() -> @location(0) vec3f { return data.turn[0] * gain; }",
    );
    let immediate = fragment(&module).immediate.clone().unwrap();
    let layout = binding(&module, "data").layout.unwrap();
    let DataKind::Struct(members) = &layout.kind else { panic!("{layout:?}") };
    let found: Vec<_> = members.iter().map(|(name, offset, layout)| (&**name, *offset, &*layout.wgsl)).collect();
    assert_eq!(found, [("count", 0, "u32"), ("turn", 16, "mat3x3<f32>"), ("taps", 64, "array<vec3<i32>, 2>")]);
    assert!(matches!(members[1].2.kind, DataKind::Numbers { rows: 3, columns: 3, column_stride: 16, .. }));
    assert!(matches!(members[2].2.kind, DataKind::Array { stride: 16, count: Some(2), .. }));
    assert!((layout.size, immediate.layout.size) == (96, 4) && module.declares("gain"));
}

#[test]
fn an_entry_point_says_why_it_cannot_be_fused() {
    let shared = "@group(0) @binding(0) var<storage, read_write> count: u32; fn cut() { discard; }
        struct Two { @location(2) b: vec4f, @location(0) a: vec4f }
        struct Deep { @location(0) a: vec4f, @builtin(frag_depth) z: f32 }";
    for (function, reason, can_consume) in [
        ("() -> @location(0) vec4f { loop { cut(); } return vec4f(); }", "discards inside a loop", true),
        ("() -> Two { return Two(); }", "several outputs", true),
        ("() -> Deep { return Deep(); }", "depth", true),
        ("() -> @builtin(sample_mask) u32 { return 1u; }", "sample mask", true),
        ("() -> @location(1) f32 { return 1.0; }", "@location(0)", true),
        ("() -> @location(0) f32 { count = 1u; return 1.0; }", "storage (`count`)", false),
        ("(@location(0) uv: vec3f) -> @location(0) f32 { return 1.0; }", "`uv` at @location(0)", false),
        ("(@builtin(barycentric) weights: vec3f) -> @location(0) f32 { return weights.x; }", "`weights`", false),
        ("() -> @location(0) f32 { return subgroupAdd(1.0); }", "subgroup", false),
    ] {
        let module = parse(&format!("{shared} @fragment fn main{function}"));
        let entry = fragment(&module);
        assert!(entry.not_producer.as_ref().is_some_and(|why| why.contains(reason)), "{entry:?}");
        assert_eq!(entry.not_consumer.is_none(), can_consume, "{entry:?}");
    }
}
