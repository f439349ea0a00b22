//! SPIR-V with subpass inputs.

use frameloom_shader::{FULLSCREEN_WGSL, Module, SpirvOptions, Stage, spirv};
use frameloom_testing::Gpu;
use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Dim, Op, StorageClass};

use crate::{forms, fragment, parse};

const T: &[(u32, u32, u32)] = &[(1, 3, 5)];

fn compile(source: &str, inputs: &[(u32, u32, u32)]) -> Vec<u32> {
    let module = parse(source);
    spirv(&module, &fragment(&module), &SpirvOptions { inputs, ..Default::default() })
        .unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn count(words: &[u32], op: Op, operands: &[Operand]) -> usize {
    let module = rspirv::dr::load_words(words).unwrap();
    let of_kind = module.all_inst_iter().filter(|instruction| instruction.class.opcode == op);
    of_kind.filter(|instruction| operands.iter().all(|operand| instruction.operands.contains(operand))).count()
}

fn attachment(index: u32) -> [Operand; 2] {
    [Operand::Decoration(Decoration::InputAttachmentIndex), Operand::LiteralBit32(index)]
}

fn gpu() -> Gpu {
    Gpu::with(wgpu::Features::PASSTHROUGH_SHADERS, wgpu::Limits::default())
}

/// Hands the words to Vulkan, whose validation layer checks them in full.
fn complaints(gpu: &Gpu, words: &[u32]) -> Vec<String> {
    let descriptor = wgpu::ShaderModuleDescriptorPassthrough { spirv: Some(words.into()), ..Default::default() };
    // SAFETY: the module is never put in a pipeline.
    drop(unsafe { gpu.device.create_shader_module_passthrough(descriptor) });
    gpu.take_messages()
}

fn validate(gpu: &Gpu, words: &[u32], what: &str) {
    assert_eq!(complaints(gpu, words), [""; 0], "{what}");
}

#[test]
fn the_validation_layer_sees_a_broken_subpass_input() {
    let (gpu, mut module) = (gpu(), rspirv::dr::load_words(compile(&forms::shader(forms::BY_UV[0]), T)).unwrap());
    module.capabilities.pop();
    assert_eq!(complaints(&gpu, &module.assemble()).is_empty(), !gpu.is_validated());
}

#[test]
fn every_form_that_the_proof_accepts_becomes_one_subpass_load() {
    let gpu = gpu();
    for body in forms::BY_POSITION.iter().chain(forms::BY_UV) {
        let words = compile(&forms::shader(body), T);
        validate(&gpu, &words, body);
        let loads = usize::from(!body.starts_with("return vec4f(vec2f(textureDimensions"));
        assert_eq!(count(&words, Op::ImageRead, &[]), loads, "{body}");
        assert_eq!(count(&words, Op::TypeImage, &[Operand::Dim(Dim::DimSubpassData)]), loads, "{body}");
        assert_eq!(count(&words, Op::Decorate, &attachment(5)), loads, "{body}");
        let ordinary = [Op::ImageFetch, Op::SampledImage, Op::ImageQuerySizeLod, Op::ImageQueryLevels];
        assert_eq!(ordinary.iter().any(|&op| count(&words, op, &[]) > 0), body.contains("other"), "{body}");
    }
}

#[test]
fn depth_integer_and_colour_inputs_mix_in_every_version() {
    let module = parse(
        "@group(0) @binding(0) var albedo: texture_2d<f32>; @group(0) @binding(1) var normal: texture_2d<f32>;
         @group(0) @binding(2) var id: texture_2d<u32>; @group(0) @binding(3) var depth: texture_depth_2d;
         @group(0) @binding(4) var shadow: texture_depth_2d; @group(0) @binding(5) var s: sampler;
         @fragment fn main(@builtin(position) p: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
            let at = vec2i(p.xy);
            let z = textureLoad(depth, at, 0) + textureSample(depth, s, uv) + textureLoad(shadow, at * 2, 0);
            return textureLoad(albedo, at, 0) * textureSample(normal, s, uv) + vec4f(textureLoad(id, at, 0)) * z;
         }",
    );
    let (gpu, inputs) = (gpu(), &[(0, 0, 3), (0, 1, 2), (0, 2, 1), (0, 3, 0), (0, 9, 4)]);
    for (version, robust) in [((1, 0), false), ((1, 3), true), ((1, 5), false), ((1, 6), true)] {
        let options = SpirvOptions {
            inputs,
            version,
            robust_buffer_access2: robust,
            robust_image_access: robust,
            ..Default::default()
        };
        let words = spirv(&module, &fragment(&module), &options).unwrap();
        validate(&gpu, &words, &format!("{options:?}"));
        assert_eq!((count(&words, Op::ImageRead, &[]), count(&words, Op::ImageFetch, &[])), (4, 1));
        assert_eq!(count(&words, Op::ImageQuerySizeLod, &[]), usize::from(!robust), "only the shadow map is checked");
        assert!((0..4).all(|index| count(&words, Op::Decorate, &attachment(index)) == 1));
    }
}

#[test]
fn the_size_is_pushed_only_if_it_is_used_for_more_than_finding_the_pixel() {
    let is_pushed =
        |words: &[u32]| count(words, Op::Variable, &[Operand::StorageClass(StorageClass::PushConstant)]) > 0;
    let sized = forms::shader("return textureSample(t, s, uv) * f32(textureDimensions(t).x);");
    assert!(is_pushed(&compile(&sized, T)));
    assert!(!is_pushed(&compile(&sized, &[])));
    assert!(!is_pushed(&compile(&forms::shader("return fetch_clamped(t, pixel(in));"), T)));
}

#[test]
fn vertex_and_compute_shaders_compile_as_wgpu_would() {
    let (gpu, vertex) = (gpu(), parse(FULLSCREEN_WGSL));
    let words = spirv(&vertex, &vertex.entry(Stage::Vertex, None).unwrap(), &SpirvOptions::default()).unwrap();
    validate(&gpu, &words, "the full-screen stage");
    assert_eq!(count(&words, Op::FNegate, &[]), 0, "y is not flipped");
    assert_eq!(count(&words, Op::Decorate, &[Operand::BuiltIn(rspirv::spirv::BuiltIn::PointSize)]), 1);

    let source = "override n = 4u; var<workgroup> tile: array<u32, n>;
        @group(2) @binding(7) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(n) fn sum(@builtin(local_invocation_index) i: u32) { out[i] = dot4U8Packed(tile[i], i); }
        @compute @workgroup_size(1) fn other() {}";
    let compute = Module::parse(source, &[("n", 16.0)]).unwrap();
    let words =
        spirv(&compute, &compute.entry(Stage::Compute, Some("sum")).unwrap(), &SpirvOptions::default()).unwrap();
    validate(&gpu, &words, "a compute shader");
    assert_eq!(count(&words, Op::EntryPoint, &[]), 1);
    assert_eq!(count(&words, Op::ExecutionMode, &[Operand::LiteralBit32(16)]), 1);
    assert_eq!(count(&words, Op::ControlBarrier, &[]), 1, "workgroup memory is zeroed");
    assert_eq!(count(&words, Op::ArrayLength, &[]), 1, "the buffer is kept in bounds");
    assert_eq!(count(&words, Op::Decorate, &[Operand::Decoration(Decoration::Binding), Operand::LiteralBit32(7)]), 1);
}

#[test]
fn names_for_one_aspect_of_an_attachment_share_a_variable() {
    let source = "@group(0) @binding(0) var depth: texture_depth_2d; @group(0) @binding(1) var a: texture_2d<f32>;
        @group(0) @binding(2) var b: texture_2d<f32>; @group(0) @binding(3) var stencil: texture_2d<u32>;
        @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
            let at = vec2i(p.xy);
            return textureLoad(depth, at, 0) * textureLoad(a, at, 0) + textureLoad(b, at, 0) + vec4f(textureLoad(stencil, at, 0));
        }";
    let words = compile(source, &[(0, 0, 1), (0, 1, 1), (0, 2, 1), (0, 3, 1)]);
    validate(&gpu(), &words, source);
    assert_eq!((count(&words, Op::Decorate, &attachment(1)), count(&words, Op::ImageRead, &[])), (2, 4));
}

#[test]
fn loads_at_unsigned_coordinates_are_valid_with_bounds_checks() {
    let source =
        "@group(0) @binding(0) var flat: texture_2d<f32>; @group(0) @binding(1) var depth: texture_depth_2d_array;
        @group(0) @binding(2) var volume: texture_storage_3d<r32uint, read>;
        fn helper(at: vec2u) -> f32 { return textureLoad(depth, at, 1u, 0u); }
        @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
            return textureLoad(flat, textureLoad(volume, vec3u(p.xyz)).xy, 0) * helper(vec2u(p.yx));
        }";
    let words = compile(source, &[]);
    validate(&gpu(), &words, source);
    assert_eq!(count(&words, Op::ImageFetch, &[]) + count(&words, Op::ImageRead, &[]), 3);
}

#[test]
fn an_input_read_elsewhere_or_listed_twice_is_refused() {
    for (body, inputs, cause) in
        [("return fetch(t, vec2i());", T, "own pixel"), ("return tap(t, s, uv);", &[T[0], T[0]], "twice")]
    {
        let module = parse(&forms::shader(body));
        let error = spirv(&module, &fragment(&module), &SpirvOptions { inputs, ..Default::default() }).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}
